/* Surveys kept for later launches. Without a directory every look-up misses. */
#pragma once

#include "base/resources.h"
#include "survey/surveyor.h"

struct cache {
    const struct job *job;
    const char *stem; /* shared by all surveys taken under the same conditions */
    const char *path; /* of the survey of just these hosts */
    struct resources local;
};

struct cache cache_open(struct arena *arena, const struct crew *crew);

/* A survey of the job's hosts that began at or after `since`, a clock_wall; or NULL. */
const struct survey *cache_find(struct arena *arena, const struct cache *cache,
                                double since);

/* Keeps out launches that could share this one's survey. As file_lock. */
int cache_lock(struct arena *arena, const struct cache *cache, double timeout);

void cache_put(struct arena *arena, const struct cache *cache,
               const struct survey *survey);

/* Drops every survey that could be served in place of the next one. */
void cache_clear(struct arena *arena, const struct cache *cache);
