/* Sums up a close look at the ranks. */
#pragma once

#include "model/event.h"
#include "model/rank.h"

/* `started` is how many ranks the job asked for, or 0. `doubt` is why the look may have
 * missed some, or NULL. */
struct whereabouts stacks_merge(struct arena *arena, const struct ranks *ranks,
                                int started, const char *doubt);
