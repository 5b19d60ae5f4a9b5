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

enum descriptor_mode { DESCRIPTOR_READS, DESCRIPTOR_WRITES, DESCRIPTOR_DOES_BOTH };

enum descriptor_mode descriptor_mode(struct arena *arena, long process, int number);

/* The files that the programs which read our stdout and stderr are writing, as tee
 * does. */
struct words descriptors_downstream(struct arena *arena);

/* The files that processes without this entry in their environment are writing. */
struct words descriptors_of_others(struct arena *arena, const char *entry);
