/* Which of an attempt's processes on this node are its ranks, and what they have open.
 */
#pragma once

#include "agent/posix/members.h"
#include "model/written.h"

struct rank_process {
    struct member member;
    int rank;
    int world;      /* as in struct rank */
    bool uses_rdma; /* it has an adapter open */
    bool
        traffic_hidden; /* it uses a fabric without counters, or a network of its own */
};

struct census {
    struct members members;
    VEC(struct rank_process) ranks; /* in order */
    struct index sockets;           /* the ranks' own, as "socket:[INODE]" */
    struct index files;             /* that any member has open for writing */
};

/* As members_find. */
int census_take(struct arena *arena, struct attempt_mark mark,
                const struct index *strangers, struct census *census,
                struct error *error);

/* Adds those of its files that are not in `told`, and notes them there with memory from
 * `keeper`. */
void census_tell_files(struct arena *arena, const struct census *census,
                       struct arena *keeper, struct index *told,
                       struct written_files *files);
