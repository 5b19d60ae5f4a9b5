/* Takes a close look at each of an attempt's ranks on this node. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "agent/module.h"
#include "agent/modules/stacks.h"
#include "agent/posix/memory.h"
#include "agent/posix/traffic.h"
#include "agent/posix/worker.h"
#include "agent/ranks.h"
#include "base/clock.h"
#include "base/descriptors.h"
#include "base/environment.h"
#include "base/files.h"

/* A rank that polls with MPI_Test is outside MPI now and then, so one look may differ.
 */
enum { LOOKS = 5, LOOKS_IN_MPI_MIN = 4, WORKERS = 16, TEXT_BYTES = 28 << 10 };
enum { FAMILY_MAX = 1024 };
static const double LOOK_GAP_SECONDS = 0.04;

struct request {
    const struct stacks_module *stacks;
    long id;
    const char *pmi_descriptor; /* its PMI_FD, or NULL */
};

/* What a worker tells of one rank. */
struct answer {
    enum rank_activity activity;
    bool threads_busy;
    bool shared_read;
    bool shared_changed;
    uint64_t shared;
    char text[TEXT_BYTES]; /* a frame on each line; or why the rank is unseen */
};

struct threads {
    bool main_busy;
    long busy_other; /* one of them, or 0 */
    bool others_have_children;
    bool descendant_busy;
};

static bool one_lives(struct arena *arena, const struct process_ids *processes)
{
    VEC_EACH (const long, id, processes)
        if (!member_is_zombie(arena, *id))
            return true;
    return false;
}

/* A thread that waits for a disk is at work too. */
static struct threads read_threads(struct arena *arena, long rank)
{
    struct threads threads = {0};
    struct process_ids family = {0};
    VEC_PUSH(arena, &family, rank);
    for (size_t i = 0; i < family.count && i < FAMILY_MAX; i++) {
        const struct words folders =
            file_glob(arena, text_format(arena, "/proc/%ld/task/*", family.items[i]));
        WORDS_EACH (folder, &folders) {
            struct member thread;
            if (!member_read(arena, folder, &thread))
                continue;
            const struct process_ids children = member_children(arena, folder);
            const bool busy = thread.state == 'R' || thread.state == 'D';
            VEC_EACH (const long, child, &children)
                VEC_PUSH(arena, &family, *child);
            if (i > 0) {
                threads.descendant_busy |= busy;
            } else if (thread.id == rank) {
                threads.main_busy = busy;
            } else {
                threads.busy_other = busy ? thread.id : threads.busy_other;
                threads.others_have_children |= one_lives(arena, &children);
            }
        }
    }
    return threads;
}

static bool is_own_socket(struct arena *arena, const struct request *request,
                          long number)
{
    const struct descriptors held = descriptors_of(arena, request->id);
    VEC_EACH (const struct descriptor, one, &held)
        if (one->number == number && text_starts_with(one->target, "socket:"))
            return !text_equal(request->pmi_descriptor,
                               text_format(arena, "%ld", number));
    return false;
}

/* Holding a process makes some calls that it sleeps in fail with EINTR, such as
 * epoll_wait, semop, or a read from a socket with a timeout. These ones go on. */
static bool can_be_held(struct arena *arena, const struct request *request, long thread)
{
    static const long restarted[] = {
        SYS_futex,       SYS_nanosleep, SYS_clock_nanosleep, SYS_restart_syscall,
        SYS_ppoll,       SYS_pselect6,  SYS_wait4,           SYS_waitid,
        SYS_sched_yield,
#ifdef SYS_poll
        SYS_poll,        SYS_select,
#endif
    };
    const char *text =
        file_value(arena, text_format(arena, "/proc/%ld/syscall", thread));
    char *arguments = NULL;
    const long call = text ? strtol(text, &arguments, 10) : -1;
    /* It is running, or outside any call; or ptrace is denied, which is said later. */
    if (call < 0 || arguments == text)
        return true;
    for (size_t i = 0; i < COUNT_OF(restarted); i++)
        if (call == restarted[i])
            return true;
    return call == SYS_read &&
           !is_own_socket(arena, request, strtol(arguments, NULL, 16));
}

/* A busy thread may be the one that calls MPI, or one that the MPI has started. */
static bool spins_in_mpi(struct arena *arena, const struct request *request,
                         const struct stack_reader *reader, long thread)
{
    struct words frames = {0};
    if (!reader || !can_be_held(arena, request, thread) ||
        request->stacks->read(arena, reader, thread, &frames, NULL) < 0)
        return false;
    WORDS_EACH (frame, &frames)
        if (text_starts_with(frame, "libmpi") || text_starts_with(frame, "MPIR_") ||
            text_starts_with(frame, "MPID"))
            return true;
    return rank_place_of(arena, &frames).call != NULL;
}

/* One that sleeps outside MPI is looked at only once. */
static int sample(struct arena *arena, const struct request *request,
                  struct answer *answer, struct error *error)
{
    const struct stack_reader *reader =
        request->stacks->open(arena, request->id, error);
    struct words inside = {0};
    struct words outside = {0};
    int in_mpi = 0;
    int computing = 0;
    int threads_busy = 0;
    int looks = 0;
    for (bool asleep = false; looks < LOOKS && !asleep; looks++) {
        struct words frames = {0};
        clock_pause(looks ? LOOK_GAP_SECONDS : 0);
        const struct threads threads = read_threads(arena, request->id);
        if (!can_be_held(arena, request, request->id))
            words_add(arena, &frames, "a system call");
        else if (!reader ||
                 request->stacks->read(arena, reader, request->id, &frames, error) < 0)
            return -1;
        const bool within = rank_place_of(arena, &frames).call != NULL;
        *(within ? &inside : &outside) = frames;
        const bool computes =
            threads.descendant_busy ||
            (!within && (threads.main_busy ||
                         (threads.busy_other &&
                          !spins_in_mpi(arena, request, reader, threads.busy_other))));
        in_mpi += within && !computes;
        computing += computes;
        threads_busy += threads.busy_other || threads.others_have_children;
        asleep = !within && !computes;
    }
    answer->threads_busy = 2 * threads_busy > looks;
    answer->activity = in_mpi >= LOOKS_IN_MPI_MIN ? ACTIVITY_IN_MPI
                       : computing > 1            ? ACTIVITY_COMPUTING
                                                  : ACTIVITY_ASLEEP;
    (void)snprintf(answer->text, sizeof answer->text, "%s",
                   words_join(arena,
                              answer->activity == ACTIVITY_IN_MPI || !outside.count
                                  ? &inside
                                  : &outside,
                              "\n"));
    return 0;
}

static void answer_for_rank(int channel, const void *context)
{
    const struct request *request = context;
    struct arena *arena = arena_create();
    struct answer *answer = ARENA_NEW(arena, struct answer);
    struct error error;
    uint64_t before;
    answer->shared_read = memory_shared_digest(request->id, &before);
    if (sample(arena, request, answer, &error) < 0)
        (void)snprintf(answer->text, sizeof answer->text, "%s", error.text);
    answer->shared_read &= memory_shared_digest(request->id, &answer->shared);
    answer->shared_changed = answer->shared_read && answer->shared != before;
    (void)worker_send(channel, answer, sizeof *answer);
    arena_destroy(arena);
}

static void take_answer(struct arena *arena, struct worker *worker, double deadline,
                        struct rank *rank)
{
    struct answer answer;
    const bool came = worker_receive(worker->channel, &answer, sizeof answer,
                                     deadline) == sizeof answer;
    worker_end(worker);
    if (!came) {
        rank->trouble = "its stack could not be read in time";
        return;
    }
    rank->activity = answer.activity;
    rank->threads_busy = answer.threads_busy;
    rank->moving = answer.shared_changed;
    rank->shared = answer.shared_read
                       ? text_format(arena, "%llx", (unsigned long long)answer.shared)
                       : NULL;
    if (answer.activity == ACTIVITY_UNSEEN)
        rank->trouble = text_copy(arena, answer.text);
    else
        rank->frames = words_split(arena, answer.text, "\n");
}

/* Looks at `count` ranks at once. */
static void inspect_some(struct arena *arena, const struct rank_process *processes,
                         size_t count, double deadline, struct rank *ranks)
{
    struct error missing;
    const struct stacks_module *stacks = module_load("stacks", &missing);
    struct worker workers[WORKERS] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct member *member = &processes[i].member;
        if (member_tracer(arena, member->id)) {
            ranks[i].state = RANK_TRACED;
            ranks[i].trouble = "a debugger is attached to it";
        } else if (member->state == 'T') {
            ranks[i].state = RANK_STOPPED;
            ranks[i].trouble = "it is stopped";
        } else if (!stacks) {
            ranks[i].trouble = text_copy(arena, missing.text);
        } else if (worker_start(&workers[i], answer_for_rank,
                                &(struct request){stacks, member->id,
                                                  environment_get(&member->environment,
                                                                  "PMI_FD")}) < 0) {
            ranks[i].trouble = "no process could be started to read its stack";
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!ranks[i].trouble)
            take_answer(arena, &workers[i], deadline, &ranks[i]);
}

static void note_traffic(struct arena *arena, const struct census *census,
                         struct node_traffic before, struct rank *ranks)
{
    const struct tcp_traffic tcp = traffic_tcp(arena, census);
    const struct node_traffic now = traffic_of_node(arena, census, true);
    const bool node_moved =
        traffic_rdma_moved(before, now) ||
        (!tcp.known && traffic_tcp_moved(arena, census, before, now));
    for (size_t i = 0; i < census->ranks.count; i++) {
        const struct rank_process *process = &census->ranks.items[i];
        ranks[i].traffic_hidden = process->traffic_hidden ||
                                  (!tcp.known && now.tcp_segments < 0) ||
                                  (process->uses_rdma && !now.rdma_ports);
        ranks[i].moving |= node_moved;
        ranks[i].still = tcp.still;
    }
}

static const char *doubt_about(struct arena *arena, const struct members *members)
{
    VEC_EACH (const struct member, member, &members->unmarked)
        if (!members->doubt && !member_is_launcher(member) &&
            memory_has_mpi(member->id))
            return text_format(arena, "process %ld (%s) uses MPI, and may be a rank",
                               member->id, member->name);
    return members->doubt;
}

int ranks_inspect(struct arena *arena, struct attempt_mark mark, double timeout,
                  struct ranks *ranks, struct written_files *files, struct error *error)
{
    const double deadline = clock_steady() + timeout;
    struct census census;
    if (census_take(arena, mark, NULL, &census, error) < 0)
        return -1;
    census_tell_files(arena, &census, arena, &(struct index){0}, files);
    const struct node_traffic before = traffic_of_node(arena, &census, true);
    *ranks = (struct ranks){0};
    VEC_EACH (const struct rank_process, process, &census.ranks)
        VEC_PUSH(arena, ranks,
                 (struct rank){.rank = process->rank, .world = process->world});

    for (size_t first = 0; first < ranks->count; first += WORKERS) {
        const size_t left = ranks->count - first;
        const double now = clock_steady();
        /* A rank that cannot be stopped must leave time for the others. */
        const double share = left <= WORKERS ? 1 : 0.5;
        inspect_some(arena, census.ranks.items + first, left < WORKERS ? left : WORKERS,
                     now + (deadline - now) * share, ranks->items + first);
    }
    if (ranks->count)
        note_traffic(arena, &census, before, ranks->items);
    const char *doubt = doubt_about(arena, &census.members);
    return doubt ? error_set(error, "%s", doubt) : 0;
}
