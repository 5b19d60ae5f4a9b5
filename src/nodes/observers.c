#include "nodes/observers.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/stream.h"
#include "base/system.h"
#include "launcher/launcher.h"
#include "nodes/crew.h"

/* Observers leave with their ranks, so their launcher is about to end by itself. */
static const double LEAVING_SECONDS = 0.1;
static const double ENDING_SECONDS = 0.1;
static const double IDLE_SECONDS = 60;
/* How long the other nodes' observers are kept while none sees a rank. */
static const double VACANT_SECONDS = 2;
static const double MISSED_SECONDS = 20; /* if none has ever seen one */
/* For a slow login: none of the attempt's processes is older than we say plus this. */
static const double LATE_SECONDS = 60;

/* One launch of observers, and a thread that reads them while the loop is busy. */
struct post {
    struct observers *observers;
    int first_number;
    const char *id;
    struct process process;
    struct arena *arena; /* the thread's */
    struct frame_reader reader;
    struct bell *stopping;
    atomic_bool stop;
    bool listening;
    pthread_t thread;
};

struct batch {
    struct arena *arena;
    struct sightings sightings;
};

struct observers {
    struct arena *arena;
    const struct crew *crew;
    const char *attempt_id;
    double began;
    double grace;
    double heartbeat;
    struct post here;
    struct post elsewhere;
    int numbers_used;
    struct batch taken;
    VEC(bool) occupied; /* for each observer, whether it last saw a rank */
    bool ranks_seen;
    /* As clock_steady; 0 while one does, and until another node's has told. */
    double vacant_since;
    bool logging_in;  /* this host's observer last saw the job's launcher do so */
    bool came_second; /* it did when the other nodes' were started */

    pthread_mutex_t lock; /* guards what follows */
    struct batch waiting;
};

static void receive(void *context, size_t sender, const json_t *message)
{
    const struct post *post = context;
    struct observers *observers = post->observers;
    struct batch *batch = &observers->waiting;
    (void)pthread_mutex_lock(&observers->lock);
    struct sighting sighting = {.observer = post->first_number + (int)sender,
                                .time = clock_steady()};
    batch->arena = batch->arena ? batch->arena : arena_create();
    if (sight_from_json(batch->arena, message, &sighting.sight))
        VEC_PUSH(batch->arena, &batch->sightings, sighting);
    (void)pthread_mutex_unlock(&observers->lock);
}

static void *listen_to(void *argument)
{
    struct post *post = argument;
    /* A login that outlives the launcher may hold the pipe open. */
    for (long count = 1; count > 0 || (count == STREAM_TIMED_OUT && !post->stop);) {
        char bytes[64 * FRAME_BYTES];
        stream_await(post->process.output, post->stopping, IDLE_SECONDS);
        count = stream_read(post->process.output, bytes, sizeof bytes, 0);
        if (count > 0)
            frame_reader_feed(post->arena, &post->reader, bytes, (size_t)count, receive,
                              post);
    }
    return NULL;
}

static void close_post(struct post *post, double patience)
{
    struct observers *observers = post->observers;
    if (!post->arena)
        return;
    const bool left = process_wait(&post->process, patience);
    process_end(&post->process, patience ? ENDING_SECONDS : 0);
    if (patience && (!left || post->process.status.code))
        agents_sweep_here(observers->arena, observers->crew, post->id);
    post->stop = true;
    bell_ring(post->stopping);
    if (post->listening)
        (void)pthread_join(post->thread, NULL);
    process_close(&post->process);
    arena_destroy(post->arena);
    post->arena = NULL;
}

static void open_post(struct observers *observers, const struct job *job, double fence,
                      struct post *post)
{
    struct arena *arena = observers->arena;
    const struct crew *crew = observers->crew;
    const char *id = system_random_id(arena);
    struct words program = agents_words(arena, crew, "observe", id, AGENT_SECONDS_MAX);
    WORDS_ADD(
        arena, &program, observers->attempt_id, "age",
        text_format(arena, "%.0f", clock_steady() - observers->began + LATE_SECONDS),
        "pace", text_format(arena, "%.3f", observers->grace),
        text_format(arena, "%.3f", observers->heartbeat));
    if (fence > 0)
        WORDS_ADD(arena, &program, "fence", text_format(arena, "%.0f", fence));
    *post = (struct post){.observers = observers,
                          .first_number = observers->numbers_used,
                          .id = id,
                          .reader.tag = id};
    const bool unpinned = crew->unpinned || crew_pin_matches_nothing(arena, job);
    if (agents_start(arena, crew, job, &program, id, unpinned, &post->process, NULL) <
        0)
        return;
    observers->numbers_used += job->local ? 0 : (int)job->hosts.count;
    post->arena = arena_create();
    post->stopping = bell_create(post->arena);
    post->listening = pthread_create(&post->thread, NULL, listen_to, post) == 0;
}

static void destroy(void *object)
{
    struct observers *observers = object;
    observers_stop(observers);
    arena_destroy(observers->taken.arena);
    arena_destroy(observers->waiting.arena);
}

struct observers *observers_create(struct arena *arena, const struct crew *crew,
                                   const char *attempt_id, double grace,
                                   double heartbeat)
{
    struct observers *observers = ARENA_NEW(arena, struct observers);
    *observers = (struct observers){.arena = arena,
                                    .crew = crew,
                                    .attempt_id = attempt_id,
                                    .began = clock_steady(),
                                    .grace = grace,
                                    .heartbeat = heartbeat};
    (void)pthread_mutex_init(&observers->lock, NULL);
    arena_defer(arena, destroy, observers);
    return observers;
}

/* Windows tells an observer nothing. */
static bool can_observe(const struct job *job)
{
    return !launcher_kind_is_windows(job->launcher);
}

void observers_start_here(struct observers *observers)
{
    struct job job = *observers->crew->job;
    job.local = true;
    if (can_observe(&job))
        open_post(observers, &job, 0, &observers->here);
}

void observers_start_on(struct observers *observers, struct hosts hosts, double fence)
{
    struct arena *arena = observers->arena;
    struct job job = *observers->crew->job;
    job.hosts = hosts;
    close_post(&observers->elsewhere, LEAVING_SECONDS);
    observers->occupied.count = observers->occupied.count > 0;
    observers->vacant_since = 0;
    observers->came_second = observers->logging_in;
    if (!hosts.count || !can_observe(&job) || launcher_ports_are_scarce(arena, &job) ||
        !crew_may_launch(arena, observers->crew))
        return;
    crew_count_launch(arena, observers->crew);
    observers->numbers_used += !observers->numbers_used;
    open_post(observers, &job, fence, &observers->elsewhere);
}

bool observers_failed(struct observers *observers)
{
    struct post *post = &observers->elsewhere;
    return post->arena && process_wait(&post->process, 0) &&
           post->process.status.code != 0;
}

bool observers_are_out(struct observers *observers)
{
    struct post *post = &observers->elsewhere;
    return post->arena && !process_wait(&post->process, 0);
}

static void note_vacancy(struct observers *observers, const struct sightings *sightings)
{
    VEC_EACH (const struct sighting, one, sightings) {
        if (one->observer > 0 && one->observer < observers->elsewhere.first_number)
            continue;
        if (one->observer < 0 || one->observer > observers->numbers_used)
            continue;
        while (observers->occupied.count <= (size_t)one->observer)
            VEC_PUSH(observers->arena, &observers->occupied, false);
        observers->occupied.items[one->observer] = one->sight.ranks > 0;
        observers->ranks_seen |= one->sight.ranks > 0;
        if (one->observer == 0)
            observers->logging_in = one->sight.starting == STARTING_WAITS;
    }
    bool vacant = observers->occupied.count > 1;
    VEC_EACH (const bool, occupied, &observers->occupied)
        vacant &= !*occupied;
    if (!vacant)
        observers->vacant_since = 0;
    else if (!observers->vacant_since)
        observers->vacant_since = clock_steady();
}

bool observers_recall_idle(struct observers *observers)
{
    /* Hydra starts a node's ranks once it has logged in there, so those that a later
     * login does not find have ended. A job step may instead be waiting in a queue. */
    const struct job *job = observers->crew->job;
    const bool missed =
        observers->came_second && job_uses_hydra(job) && !job->allocation.scheduler;
    const double most = observers->ranks_seen ? VACANT_SECONDS
                        : missed              ? MISSED_SECONDS
                                              : INFINITY;
    if (!observers->vacant_since || clock_steady() - observers->vacant_since < most ||
        !observers_are_out(observers))
        return false;
    close_post(&observers->elsewhere, LEAVING_SECONDS);
    return true;
}

struct sightings observers_take(struct observers *observers)
{
    arena_destroy(observers->taken.arena);
    (void)pthread_mutex_lock(&observers->lock);
    observers->taken = observers->waiting;
    observers->waiting = (struct batch){0};
    (void)pthread_mutex_unlock(&observers->lock);
    note_vacancy(observers, &observers->taken.sightings);
    return observers->taken.sightings;
}

void observers_stop(struct observers *observers)
{
    close_post(&observers->here, 0);
    close_post(&observers->elsewhere, LEAVING_SECONDS);
}
