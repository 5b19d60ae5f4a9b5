/* The part of descriptors.h that is asked for on Windows. */
#include "base/descriptors.h"

struct words descriptors_downstream(struct arena *arena)
{
    (void)arena;
    return (struct words){0};
}

struct words descriptors_of_others(struct arena *arena, const char *entry)
{
    (void)arena;
    (void)entry;
    return (struct words){0};
}
