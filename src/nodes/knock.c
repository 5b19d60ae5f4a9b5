#include "nodes/knock.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/net.h"
#include "base/signals.h"
#include "base/text.h"

enum { WORKERS_MAX = 128, CONNECT_SECONDS = 2, LOOK_UP_SECONDS = 2 };

/* The resolver cannot be interrupted, so a worker may outlive the call. The last to
 * leave frees what they share. */
struct round {
    struct arena *arena;
    struct words names;
    int port;
    struct knock *results;
    pthread_mutex_t mutex;
    size_t next;
    size_t finished;
    int users;
};

static struct knock knock_one(const char *name, int port)
{
    struct knock knock = {0};
    if (!net_resolve(name, &knock.address) || !port)
        return knock;
    for (int try = 0; try < 2; try++) {
        const double start = clock_steady();
        int fd;
        const enum net_result result =
            net_connect(knock.address, port, CONNECT_SECONDS, &fd);
        net_close(&fd);
        if (result == NET_OUR_FAULT)
            return knock;
        if (result != NET_TIMED_OUT && result != NET_UNREACHABLE) {
            knock.answer = result == NET_REFUSED ? KNOCK_REFUSED : KNOCK_ACCEPTED;
            return knock;
        }
        /* Two refusals of a route in the same instant would be one observation. */
        if (try == 0)
            clock_pause(start + CONNECT_SECONDS - clock_steady());
    }
    knock.answer = KNOCK_SILENT;
    return knock;
}

/* Called with the mutex held. */
static void leave(struct round *round)
{
    const bool last = --round->users == 0;
    (void)pthread_mutex_unlock(&round->mutex);
    if (last) {
        (void)pthread_mutex_destroy(&round->mutex);
        arena_destroy(round->arena);
    }
}

static void *work(void *shared)
{
    struct round *round = shared;
    (void)pthread_mutex_lock(&round->mutex);
    while (round->next < round->names.count) {
        const size_t place = round->next++;
        (void)pthread_mutex_unlock(&round->mutex);
        const struct knock knock = knock_one(round->names.items[place], round->port);
        (void)pthread_mutex_lock(&round->mutex);
        round->results[place] = knock;
        round->finished++;
    }
    leave(round);
    return NULL;
}

const struct knock *knock_all(struct arena *arena, const struct words *names, int port)
{
    struct arena *shared = arena_create();
    struct round *round = ARENA_NEW(shared, struct round);
    *round = (struct round){.arena = shared,
                            .port = port,
                            .results = ARENA_ARRAY(shared, struct knock, names->count),
                            .users = 1};
    WORDS_EACH (name, names)
        words_add(shared, &round->names, text_copy(shared, name));
    (void)pthread_mutex_init(&round->mutex, NULL);

    (void)pthread_mutex_lock(&round->mutex);
    for (size_t i = 0; i < names->count && i < WORKERS_MAX; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, round) != 0)
            break;
        (void)pthread_detach(thread);
        round->users++;
    }
    const double start = clock_steady();
    const double limit = LOOK_UP_SECONDS + (port ? 2 * CONNECT_SECONDS : 0);
    while (round->finished < names->count && clock_steady() - start < limit) {
        (void)pthread_mutex_unlock(&round->mutex);
        clock_pause((clock_steady() - start) / 100 + 1e-4);
        (void)pthread_mutex_lock(&round->mutex);
        if (port && signals_interruption())
            break;
    }
    round->next = names->count;
    const struct knock *results =
        arena_copy(arena, round->results, names->count, sizeof *results);
    leave(round);
    return results;
}
