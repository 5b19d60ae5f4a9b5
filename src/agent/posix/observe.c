/* The observer: stays with an attempt's ranks on this node, and tells what changes.
 *
 * A pulse reads the ranks' sockets and counters. A census finds the ranks and what they
 * have open, costs more, and is taken less often. Both are frequent at first, when jobs
 * open their files and many fail, and both slow down on a node where they are costly.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "agent/lifetime.h"
#include "agent/posix/fence.h"
#include "agent/posix/memory.h"
#include "agent/posix/meter.h"
#include "agent/posix/starting.h"
#include "base/clock.h"
#include "base/stream.h"
#include "base/system.h"

static const double PAUSE_SECONDS_MIN = 0.1;
static const double PULSE_SECONDS_MAX = 2;
static const double CENSUS_SECONDS_MAX = 10;
static const double SHARE_OF_A_CORE = 0.003; /* for pulses, and again for censuses */
static const double EARLY_SHARE_OF_A_CORE = 0.03;
static const double EARLY_SECONDS = 10;
/* One that a dead file server holds up for this long is ended. */
static const double ROUND_SECONDS_MAX = 600;

struct observer {
    struct arena *arena;
    struct attempt_mark mark;
    struct observer_pace pace;
    double began;

    struct arena *census_arena;
    struct census census;
    double census_taken;
    double census_cost;
    unsigned long long socket_mark; /* at that time */
    struct index files_told;
    int departed;
    bool mpi;
    struct vigil vigil;

    int folder;    /* the working directory */
    int creations; /* readable once a file has been created there */

    struct meter meter;
    struct node_traffic rdma;
    double moved; /* as clock_steady; negative before the first time */
};

static double clamp(double value, double least, double most)
{
    value = value < most ? value : most;
    return value > least ? value : least;
}

static double processor_seconds(void)
{
    struct timespec used = {0};
    (void)clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* The pause after work that took `cost` seconds, and is wanted at least every `most`.
 */
static double pause_after(const struct observer *observer, double cost, double most)
{
    const double age = clock_steady() - observer->began;
    const double share = age < EARLY_SECONDS ? EARLY_SHARE_OF_A_CORE : SHARE_OF_A_CORE;
    const double wanted = clamp(age / 3, PAUSE_SECONDS_MIN, most);
    return cost / share > wanted ? cost / share : wanted;
}

/* A number whose process was only replaced, as a wrapper by its program, is still
 * there. */
static void note_departures(struct observer *observer, const struct census *next)
{
    size_t at = 0;
    bool returned = false;
    VEC_EACH (const struct rank_process, rank, &observer->census.ranks) {
        while (at < next->ranks.count && next->ranks.items[at].rank < rank->rank)
            at++;
        if (observer->departed < 0 &&
            (at == next->ranks.count || next->ranks.items[at].rank != rank->rank))
            observer->departed = rank->rank;
    }
    VEC_EACH (const struct rank_process, rank, &next->ranks)
        returned = returned || rank->rank == observer->departed;
    observer->departed = returned ? -1 : observer->departed;
}

static void take_census(struct observer *observer)
{
    const double start = processor_seconds();
    struct arena *arena = arena_create();
    struct census next;
    (void)census_take(arena, observer->mark, &observer->census.members.strangers, &next,
                      NULL);
    note_departures(observer, &next);
    observer->mpi = observer->mpi ||
                    (next.ranks.count && memory_has_mpi(next.ranks.items[0].member.id));
    arena_destroy(observer->census_arena);
    observer->census_arena = arena;
    observer->census = next;
    observer->census_taken = clock_steady();
    observer->census_cost = processor_seconds() - start;
}

static bool census_is_due(const struct observer *observer, double most)
{
    return clock_steady() >=
           observer->census_taken + pause_after(observer, observer->census_cost, most);
}

/* A rank that waits inside MPI spins, so one that has used no processor time is asleep.
 */
static void read_states(struct arena *arena, struct observer *observer,
                        struct sight *sight)
{
    sight->spinning = sight->ranks > 0;
    VEC_EACH (struct rank_process, rank, &observer->census.ranks) {
        struct member now;
        if (!member_reread(arena, &rank->member, &now))
            continue;
        sight->held |= member_is_held(arena, &now);
        sight->spinning &= now.state == 'R' || now.ticks - rank->member.ticks > 1;
        rank->member.ticks = now.ticks;
    }
}

static struct sight take_pulse(struct arena *arena, struct observer *observer)
{
    struct tcp_traffic tcp = traffic_tcp(arena, &observer->census);
    if (tcp.mark != observer->socket_mark && census_is_due(observer, 0)) {
        observer->socket_mark = tcp.mark;
        take_census(observer);
        tcp = traffic_tcp(arena, &observer->census);
    }
    const struct node_traffic rdma = traffic_of_node(arena, &observer->census, false);
    const double now = clock_steady();
    if (traffic_rdma_moved(observer->rdma, rdma))
        observer->moved = now;
    else if (tcp.still < STILL_FOR_EVER && now - tcp.still > observer->moved)
        observer->moved = now - tcp.still;
    observer->rdma = rdma;

    struct sight sight = {.hostname = system_hostname(arena),
                          .ranks = (int)observer->census.ranks.count,
                          .departed = observer->departed,
                          .mpi = observer->mpi,
                          .still = observer->moved < 0 ? STILL_FOR_EVER
                                                       : now - observer->moved,
                          .links = tcp.links};
    sight.moving = sight.still < observer->pace.grace / 4;
    if (!sight.ranks && sight.departed < 0)
        sight.starting = starting_look(arena, &observer->vigil,
                                       &observer->census.members, observer->pace.grace);
    sight.fence = fence_folder();
    /* A packet that was lost once is no news. */
    while (sight.links.count &&
           VEC_LAST(&sight.links)->seconds < observer->pace.grace / 10 &&
           VEC_LAST(&sight.links)->tries < 3)
        sight.links.count--;
    fence_note_links(sight.links.count > 0);
    /* Often at first, so that a short job has some too. */
    if (now - observer->meter.time + PULSE_SECONDS_MAX / 2 >=
        clamp((now - observer->began) / 2, 2, observer->pace.heartbeat))
        sight.vitals = meter_read(arena, &observer->meter, &observer->census,
                                  &tcp.sockets, rdma.rdma_packets);
    if (!sight.moving)
        read_states(arena, observer, &sight);
    census_tell_files(arena, &observer->census, observer->arena, &observer->files_told,
                      &sight.files);
    return sight;
}

/* Differs between two sights when the later is worth sending. */
static uint64_t gist_of(struct arena *arena, const struct observer *observer,
                        const struct sight *sight)
{
    struct buffer text = {0};
    buffer_format(arena, &text, "%d %d %d %d %d %d %d %.0f", (int)sight->starting,
                  sight->mpi, sight->ranks, sight->departed, sight->held,
                  sight->spinning, sight->moving, sight->moving ? 0 : observer->moved);
    VEC_EACH (const struct dead_link, link, &sight->links)
        buffer_format(arena, &text, " %s %d", link->address, link->tries);
    return text_hash(text.items, text.count);
}

/* A job often opens its log and fails at its first message, between two censuses. This
 * uses dnotify, as closing an inotify descriptor would delay our exit. */
static void watch_creations(struct observer *observer)
{
    sigset_t only;
    (void)sigemptyset(&only);
    (void)sigaddset(&only, SIGIO);
    observer->creations = sigprocmask(SIG_BLOCK, &only, NULL) == 0
                              ? signalfd(-1, &only, SFD_CLOEXEC | SFD_NONBLOCK)
                              : -1;
    observer->folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (observer->creations >= 0)
        (void)fcntl(observer->folder, F_NOTIFY, DN_CREATE | DN_MULTISHOT);
}

/* Returns whether a file was created. The census that follows keeps to its share. */
static bool take_creation(struct observer *observer)
{
    struct signalfd_siginfo signal;
    if (observer->creations < 0 ||
        read(observer->creations, &signal, sizeof signal) <= 0)
        return false;
    clock_pause(observer->census_taken + observer->census_cost / EARLY_SHARE_OF_A_CORE -
                clock_steady());
    return true;
}

/* Returns early, and true, if a census is called for: every rank that is known has
 * ended, or a file was created. */
static bool await_change(struct observer *observer, double seconds)
{
    const struct census *census = &observer->census;
    const double deadline = clock_steady() + seconds;
    if (clock_steady() - observer->began > EARLY_SECONDS) {
        stream_close(&observer->folder);
        stream_close(&observer->creations);
    }
    for (size_t i = 0; i < census->ranks.count || i == 0; i++) {
        const bool known = i < census->ranks.count;
        struct pollfd watched[] = {
            {known ? (int)syscall(SYS_pidfd_open, census->ranks.items[i].member.id, 0)
                   : -1,
             POLLIN, 0},
            {observer->creations, POLLIN, 0}};
        const bool gone = known && watched[0].fd < 0 && errno == ESRCH;
        const double left = deadline - clock_steady();
        (void)poll(watched, COUNT_OF(watched),
                   !gone && left > 0 ? (int)(left * 1000) : 0);
        stream_close(&watched[0].fd);
        if (!gone && !watched[0].revents)
            return take_creation(observer);
    }
    return true;
}

void ranks_observe(struct attempt_mark mark, struct observer_pace pace,
                   sight_teller *tell, const void *context)
{
    struct observer observer = {.arena = arena_create(),
                                .mark = mark,
                                .pace = pace,
                                .began = clock_steady(),
                                .departed = -1,
                                .moved = -1};
    const double pulse_most =
        clamp(pace.grace / 10, PAUSE_SECONDS_MIN, PULSE_SECONDS_MAX);
    watch_creations(&observer);
    fence_start(mark, pace);
    uint64_t told = 0;
    double told_at = 0;
    for (bool going = true, changed = true; going;) {
        struct arena *arena = arena_create();
        lifetime_limit(ROUND_SECONDS_MAX);
        if (changed || census_is_due(&observer, CENSUS_SECONDS_MAX))
            take_census(&observer);
        const double start = processor_seconds();
        const double census_taken = observer.census_taken;
        const struct sight sight = take_pulse(arena, &observer);
        const uint64_t gist = gist_of(arena, &observer, &sight);
        if (gist != told || sight.files.count || sight.vitals.seconds > 0 ||
            clock_steady() - told_at + pulse_most / 2 >= pace.heartbeat) {
            going = tell(context, &sight);
            told = gist;
            told_at = clock_steady();
        }
        going = going && (sight.ranks || sight.departed < 0);
        arena_destroy(arena);
        const double cost =
            processor_seconds() - start -
            (observer.census_taken > census_taken ? observer.census_cost : 0);
        const double pause = pause_after(&observer, cost, pulse_most);
        changed =
            going &&
            await_change(&observer, pause < pace.heartbeat ? pause : pace.heartbeat);
    }
    stream_close(&observer.folder);
    stream_close(&observer.creations);
    arena_destroy(observer.meter.arena);
    arena_destroy(observer.census_arena);
    arena_destroy(observer.arena);
}
