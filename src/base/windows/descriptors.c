/* The part of descriptors.h that is asked for on Windows. */
#include "base/descriptors.h"

struct words descriptors_downstream(struct arena *arena)
{
    (void)arena;
    return (struct words){0};
}
