/* Errands to a running or failed attempt, on each of its nodes. */
#pragma once

#include "nodes/agents.h"

/* Finds the ranks that carry `attempt_id`, with their stacks. Fails if no node answers,
 * or if none is found where some may be hidden. */
int nodes_inspect(struct arena *arena, const struct crew *crew, const char *attempt_id,
                  struct ranks *ranks, struct error *error);

/* Ends every process that carries `attempt_id`. Succeeds only if every node confirms
 * that none is left. The budget and an interruption do not stop it. */
int nodes_sweep(struct arena *arena, const struct crew *crew, const char *attempt_id,
                struct error *error);
