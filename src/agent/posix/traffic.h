/* What the ranks on this node send and receive. */
#pragma once

#include "agent/posix/census.h"
#include "model/sight.h"

struct tcp_traffic {
    bool known;
    double still; /* as in struct sight */
    struct dead_links links;
    /* Changes when one of the user's sockets opens or closes, so that a census is due.
     */
    unsigned long long mark;
};

struct tcp_traffic traffic_tcp(struct arena *arena, const struct census *census);

/* The packets that the node's adapters have received, whoever they were for. */
struct rdma_traffic {
    int ports; /* that count them; 0 if no rank has an adapter open */
    unsigned long long packets;
};

struct rdma_traffic traffic_rdma(struct arena *arena, const struct census *census);

/* Whether more has arrived than a survey or a peer that resends into a dead link would
 * explain. Ranks that work and never leave MPI receive far more. */
bool traffic_rdma_moved(struct rdma_traffic before, struct rdma_traffic now);
