/* Errands to a running or failed attempt, on each of its nodes. */
#pragma once

#include "nodes/agents.h"

struct visit {
    const char *attempt_id;
    /* Absolute paths. Each node tells of the files there that have changed since
     * `started`, a clock_wall, on file systems of its own. */
    struct words places;
    double started;
};

/* Finds the attempt's ranks, with their stacks, and the files that it has written.
 * Fails, with what it did find, if a node does not answer or may have hidden ones. */
int nodes_inspect(struct arena *arena, const struct crew *crew,
                  const struct visit *visit, struct ranks *ranks,
                  struct written_files *files, struct error *error);

/* Kills the ranks on all nodes at about the same time, before the launcher can ask any
 * of them to end. A sweep must follow. */
void nodes_halt(struct arena *arena, const struct crew *crew,
                const struct visit *visit);

/* Ends every process of the attempt. Succeeds only if every node confirms that none is
 * left. The budget and an interruption do not stop it. */
int nodes_sweep(struct arena *arena, const struct crew *crew, const struct visit *visit,
                struct written_files *files, struct error *error);
