/* Files that an attempt may have written, as a node sees them. */
#pragma once

#include <jansson.h>

#include "base/words.h"

struct written_file {
    const char *path;     /* NULL: the node has more than it could tell of */
    const char *identity; /* as in struct tree_entry */
    bool held;            /* a process of the attempt had it open for writing */
    const char *node;     /* set by the receiver */
};

struct written_files {
    VEC_FIELDS(struct written_file);
};

#define ASIDE_PREFIX ".mpiwarden-attempt"

/* Space-separated globs for names that hold no result of a job: the MPIs' session
 * folders, caches that rebuild themselves, and what we have set aside. */
const char *written_scratch_names(struct arena *arena, const char *hostname);

json_t *written_files_to_json(const struct written_files *files);
bool written_files_from_json(struct arena *arena, const json_t *array,
                             struct written_files *files);
