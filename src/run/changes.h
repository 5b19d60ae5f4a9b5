/* Sorts what has changed in the places that an attempt may have written to. */
#pragma once

#include "base/tree.h"

struct comparison {
    const struct tree *before; /* as the attempt started; it may be incomplete */
    const struct tree *after;
    double started;    /* as clock_wall */
    struct index jobs; /* paths of files that are known to be the attempt's */
    struct words ours; /* files and folders that hold none of its results */
};

struct changes {
    struct words
        created; /* by the attempt; a new folder stands for all that is in it */
    /* As in struct prospect: */
    const char *altered;
    const char *unexplained;
};

struct changes changes_find(struct arena *arena, const struct comparison *comparison);
