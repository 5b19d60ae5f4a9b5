/* The diagnosis of an attempt: what it printed, held against what is known of it. */
#pragma once

#include "model/event.h"

/* A survey costs a launch, so it is taken only where it could change the verdict. */
bool verdict_needs_test(const struct terms *terms, const struct diagnosis *words);

/* `test` is zeroed if none was taken. With `own_status` the job's ranks chose its exit
 * status themselves, so it may have finished. */
struct diagnosis verdict_weigh(struct arena *arena, bool uses_network,
                               const struct diagnosis *words, const struct retest *test,
                               bool own_status);

/* Whether a rank that is ended from outside can make its peers report this cause. */
bool verdict_may_be_echo(enum cause cause);

/* The diagnosis with `line` as its first evidence. */
struct diagnosis verdict_led_by(struct arena *arena, const struct diagnosis *diagnosis,
                                const char *line);
