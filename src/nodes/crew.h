/* What every launch of agents obeys: its time limit, the allocation's budget of job
 * steps, and the job's control network. */
#pragma once

#include "nodes/agents.h"

/* Covers the agent's own limits on a test or a sweep. */
enum { CREW_WORK_SECONDS = 8 };

/* How long the agents may take to start on all the job's hosts. */
double crew_start_seconds(const struct crew *crew);

/* Whether the budget has room for another launch. */
bool crew_may_launch(struct arena *arena, const struct crew *crew);

/* Whether only that half of the budget is left which is kept for failures. */
bool crew_must_save(struct arena *arena, const struct crew *crew);

/* Charges the budget for a launch that crew_dispatch did not make. */
void crew_count_launch(struct arena *arena, const struct crew *crew);

/* As agents_run, unless the budget is spent or nobody waits for the result. */
struct muster crew_dispatch(struct arena *arena, const struct crew *crew,
                            const struct errand *errand);

/* Whether the job ties its launcher's own traffic to a network. */
bool crew_is_pinned(const struct job *job);

/* Whether it does, and this host has no such network. */
bool crew_pin_matches_nothing(struct arena *arena, const struct job *job);
