/* The table of when a job may be ended: from the evidence of one look, what state it is
 * in. */
#pragma once

#include "judge/progress.h"

enum plight_kind {
    PLIGHT_NONE,
    PLIGHT_DEAD_LINK, /* blocked: a rank's own connection gets no answer */
    PLIGHT_BLOCKED,   /* every rank waits, on a broken path or after a fatal error */
    PLIGHT_CUT_OFF,   /* blocked: a node is silent, and the others' ranks wait */
    PLIGHT_BEYOND, /* beyond recovery: a rank is gone or has left, and the rest wait */
};

struct evidence {
    struct link link;
    struct diagnosis words;
    bool fatal;           /* the MPI has reported a fatal error, and not outlived it */
    bool exception;       /* a traceback was printed */
    const char *departed; /* a rank that an observer saw end, or NULL */
    struct retest test;
    struct whereabouts ranks;
};

struct plight {
    enum plight_kind kind;
    const char *reason; /* why the job is in it; for PLIGHT_NONE, why it is spared */
};

/* Whether there is enough to hold the ranks for a close look. It does not read `ranks`.
 */
bool plight_is_suspected(const struct evidence *evidence);

/* The ranks must be known not to have moved. */
struct plight plight_of(struct arena *arena, const struct evidence *evidence);

/* "n1 -> n2 on eth1 has delivered nothing" */
const char *plight_link_text(struct arena *arena, const struct link *link);
