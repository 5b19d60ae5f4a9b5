/* The actions that lead from a failed attempt to the next. */
#pragma once

#include "loop/running.h"
#include "plan/fallback.h"

/* Finds the next plan, and what it would start from. Changes nothing. */
struct prospect rerun_weigh(const struct launch *launch, const struct running *running,
                            const struct input *input, const struct action *action,
                            struct next_step *next);

/* Rewinds stdin, and sets aside the attempt's output and the files that it created. */
struct deed rerun_restore(const struct launch *launch, const struct running *running,
                          struct input *input);

struct deed rerun_prepare(const struct launch *launch);
