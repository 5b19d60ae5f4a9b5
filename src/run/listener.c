#include "run/listener.h"

#include <pthread.h>

#include "base/say.h"

enum { BACKLOG_BYTES_MAX = 64 << 10 };

struct listener {
    pthread_mutex_t lock; /* guards all the rest */
    struct arena *arena;
    struct words rule_directories;
    struct buffer backlogs[MATCHER_STREAMS]; /* what came before there was a matcher */
    struct matcher *matcher;
};

struct listener *listener_create(const struct words *rule_directories)
{
    struct arena *arena = arena_create();
    struct listener *listener = ARENA_NEW(arena, struct listener);
    listener->arena = arena;
    listener->rule_directories = *rule_directories;
    (void)pthread_mutex_init(&listener->lock, NULL);
    return listener;
}

void listener_destroy(struct listener *listener)
{
    arena_destroy(listener->arena);
}

static struct matcher *matcher_of(struct listener *listener)
{
    if (listener->matcher)
        return listener->matcher;
    struct words warnings = {0};
    const struct rules *rules =
        rules_load(listener->arena, &listener->rule_directories, &warnings);
    WORDS_EACH (warning, &warnings)
        say("%s", warning);
    listener->matcher = matcher_create(listener->arena, rules);
    for (int i = 0; i < MATCHER_STREAMS; i++)
        matcher_feed(listener->matcher, i, listener->backlogs[i].items,
                     listener->backlogs[i].count);
    return listener->matcher;
}

void listener_hear(struct listener *listener, enum matcher_stream stream,
                   const char *bytes, size_t size)
{
    (void)pthread_mutex_lock(&listener->lock);
    struct buffer *backlog = &listener->backlogs[stream];
    if (!listener->matcher && backlog->count + size <= BACKLOG_BYTES_MAX)
        buffer_add(listener->arena, backlog, bytes, size);
    else
        matcher_feed(matcher_of(listener), stream, bytes, size);
    (void)pthread_mutex_unlock(&listener->lock);
}

struct alarms listener_alarms(struct listener *listener)
{
    (void)pthread_mutex_lock(&listener->lock);
    const struct alarms alarms = matcher_alarms(matcher_of(listener));
    (void)pthread_mutex_unlock(&listener->lock);
    return alarms;
}

struct diagnosis listener_diagnose(struct arena *arena, struct listener *listener)
{
    (void)pthread_mutex_lock(&listener->lock);
    const struct diagnosis diagnosis = matcher_diagnose(arena, matcher_of(listener));
    (void)pthread_mutex_unlock(&listener->lock);
    return diagnosis;
}
