#include "base/background.h"

#include <pthread.h>
#include <time.h>

#include "base/clock.h"

struct background {
    void (*work)(void *);
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    bool done;
};

static void *run(void *argument)
{
    struct background *background = argument;
    background->work(background->context);
    (void)pthread_mutex_lock(&background->lock);
    background->done = true;
    (void)pthread_cond_signal(&background->finished);
    (void)pthread_mutex_unlock(&background->lock);
    return NULL;
}

struct background *background_start(struct arena *arena, void (*work)(void *),
                                    void *context)
{
    struct background *background = ARENA_NEW(arena, struct background);
    pthread_t thread;
    *background = (struct background){.work = work, .context = context};
    (void)pthread_mutex_init(&background->lock, NULL);
    (void)pthread_cond_init(&background->finished, NULL);
    if (pthread_create(&thread, NULL, run, background) != 0)
        return NULL;
    (void)pthread_detach(thread);
    return background;
}

bool background_wait(struct background *background, double timeout)
{
    if (!background)
        return false;
    const double end = clock_wall() + timeout;
    const struct timespec until = {(time_t)end,
                                   (long)((end - (double)(time_t)end) * 1e9)};
    (void)pthread_mutex_lock(&background->lock);
    while (!background->done && timeout > 0 &&
           pthread_cond_timedwait(&background->finished, &background->lock, &until) ==
               0)
        continue;
    const bool done = background->done;
    (void)pthread_mutex_unlock(&background->lock);
    return done;
}
