/* A process of an attempt, as an agent found it on a close look. */
#pragma once

#include "base/words.h"

enum rank_state { RANK_RUNNING, RANK_STOPPED, RANK_TRACED };

/* What it was doing in most of several looks at its main thread's stack. */
enum rank_activity {
    ACTIVITY_UNSEEN,
    ACTIVITY_IN_MPI,
    ACTIVITY_COMPUTING, /* it uses a core outside MPI, or a descendant uses one */
    ACTIVITY_ASLEEP,    /* outside MPI, and waiting for something else */
};

struct rank {
    int rank;
    int world; /* how many ranks its launcher says there are; 0 if it does not */
    const char *node;
    enum rank_state state;
    enum rank_activity activity;
    bool threads_busy;   /* another of its threads uses a core, or has a child */
    struct words frames; /* function names, outermost first */
    const char *trouble; /* why there are none, such as a denied ptrace */

    /* Whether it moves bytes: */
    bool traffic_hidden; /* it uses a network that cannot be watched */
    bool moving;         /* its shared memory or the RDMA counters changed meanwhile */
    double still;        /* seconds since one of its sockets received data */
    const char *shared;  /* a digest of its shared memory; NULL if that is unreadable */
};

struct ranks {
    VEC_FIELDS(struct rank);
};

/* For `still`, where nothing was ever received. */
#define STILL_FOR_EVER 1e9

struct rank_place {
    const char *call;   /* the outermost MPI function, as C names it; or NULL */
    const char *caller; /* the program's innermost function, or NULL */
};

struct rank_place rank_place_of(struct arena *arena, const struct words *frames);

/* What a launcher's processes on one host do, for as long as no rank has been seen
 * there.
 */
enum starting {
    STARTING_OVER, /* or not known */
    STARTING_BUSY,
    STARTING_UNCLEAR, /* they have started something that may be a login or a rank */
    STARTING_WAITS,   /* for ssh, srun or their kin */
    STARTING_FROZEN,  /* they are alone, and have slept without a break for watch.grace
                       */
};

extern const char *const starting_names[];
