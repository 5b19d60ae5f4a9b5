/* What processes on this host have open. Windows does not tell. */
#pragma once

#include "base/words.h"

struct descriptor {
    int number;
    /* A path, or a name such as "socket:[1234]" or "pipe:[1234]". */
    const char *target;
};

struct descriptors {
    VEC_FIELDS(struct descriptor);
};

struct descriptors descriptors_of(struct arena *arena, long process);

bool descriptor_writes(struct arena *arena, long process, int number);

/* The files that the programs which read our stdout and stderr are writing, as tee
 * does. */
struct words descriptors_downstream(struct arena *arena);
