#include "agent/posix/traffic.h"

#include <stdio.h>
#include <stdlib.h>

#include "agent/module.h"
#include "agent/modules/sockets.h"
#include "base/files.h"
#include "base/subnet.h"

enum { LINKS_MAX = 8, IDLE_PACKETS = 128, IDLE_PACKETS_PER_PORT = 64 };

static int oldest_first(const void *left, const void *right)
{
    const double a = ((const struct tcp_socket *)left)->unanswered;
    const double b = ((const struct tcp_socket *)right)->unanswered;
    return (a < b) - (a > b);
}

static struct dead_links one_for_each_peer(struct arena *arena,
                                           struct tcp_sockets *dead)
{
    struct dead_links links = {0};
    struct index peers = {0};
    if (dead->count)
        qsort(dead->items, dead->count, sizeof *dead->items, oldest_first);
    VEC_EACH (const struct tcp_socket, socket, dead) {
        const char *address = address_text(arena, socket->peer);
        if (links.count < LINKS_MAX && index_add(arena, &peers, address) == links.count)
            VEC_PUSH(arena, &links,
                     (struct dead_link){address, socket->connecting, socket->unanswered,
                                        socket->tries});
    }
    return links;
}

struct tcp_traffic traffic_tcp(struct arena *arena, const struct census *census)
{
    static const struct sockets_module *module;
    static bool sought;
    module = sought ? module : module_load("sockets", NULL);
    sought = true;

    struct tcp_traffic traffic = {.still = STILL_FOR_EVER};
    struct tcp_sockets all = {0};
    struct tcp_sockets dead = {0};
    traffic.known = module && module->list(arena, &all, NULL) == 0;
    VEC_EACH (const struct tcp_socket, socket, &all) {
        char name[32];
        traffic.mark += socket->inode;
        (void)snprintf(name, sizeof name, "socket:[%u]", socket->inode);
        if (!index_find(&census->sockets, name, NULL))
            continue;
        if (socket->still >= 0 && socket->still < traffic.still)
            traffic.still = socket->still;
        if (socket->tries && socket->peer)
            VEC_PUSH(arena, &dead, *socket);
    }
    traffic.links = one_for_each_peer(arena, &dead);
    return traffic;
}

struct rdma_traffic traffic_rdma(struct arena *arena, const struct census *census)
{
    /* InfiniBand's and most RoCE adapters', Soft-RoCE's, and EFA's. */
    static const char *const counters[] = {
        "counters/port_rcv_packets", "hw_counters/rcvd_pkts", "hw_counters/rx_pkts"};
    struct rdma_traffic traffic = {0};
    bool used = false;
    VEC_EACH (const struct rank_process, rank, &census->ranks)
        used = used || rank->uses_rdma;
    const struct words ports =
        used ? file_glob(arena, "/sys/class/infiniband/*/ports/*") : (struct words){0};
    WORDS_EACH (port, &ports) {
        const char *value = NULL;
        for (size_t i = 0; !value && i < COUNT_OF(counters); i++)
            value = file_value(arena, text_format(arena, "%s/%s", port, counters[i]));
        traffic.ports += value != NULL;
        traffic.packets += value ? strtoull(value, NULL, 10) : 0;
    }
    return traffic;
}

bool traffic_rdma_moved(struct rdma_traffic before, struct rdma_traffic now)
{
    return now.ports && now.ports == before.ports &&
           now.packets - before.packets >
               IDLE_PACKETS + IDLE_PACKETS_PER_PORT * (unsigned long long)now.ports;
}
