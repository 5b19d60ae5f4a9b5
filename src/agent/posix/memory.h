/* What can be read from another process's memory without stopping it. */
#pragma once

#include <stdint.h>

#include "base/words.h"

bool memory_has_mpi(long process);

/* A process that writes over its environment first copies it to the heap. Adds the
 * variables of launchers and of mpiwarden from there. False if no copy is found. */
bool memory_recover_environment(struct arena *arena, long process,
                                struct words *environment);

/* Changes when bytes pass through its shared memory; ranks that wait only read it. */
bool memory_shared_digest(long process, uint64_t *digest);
