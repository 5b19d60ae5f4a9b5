#include "run/watch.h"

#include "base/clock.h"
#include "base/say.h"
#include "base/signals.h"
#include "base/units.h"
#include "nodes/visit.h"
#include "plan/fallback.h"
#include "run/logs.h"
#include "run/stacks.h"

static const double TICK_SECONDS = 1;
static const double GRACE_SECONDS_MAX = 15 * 60;
static const double IDLE_BYTES_PER_SECOND = 8192;
/* A job may have a log per rank, on a file system that minds being asked. */
static const double LOG_LOOKS_PER_GRACE = 4;

/* Its clocks count only while the job can run. */
struct watch {
    struct run *run;
    struct attempt *attempt;
    struct process *launcher;
    struct relay *relay;

    double ran;
    double silent; /* since the last output */
    double quiet;  /* since the last output or traffic */

    unsigned long progress;
    struct traffic traffic;
    long long log_bytes;
    double logs_seen;  /* a value of `ran`, as is the next */
    double fatal_seen; /* 0 if no fatal error has shown */
    bool fatal_outlived;

    /* Each doubles when a look finds nothing, and stays so, since a job that was quiet
     * this long and healthy will be again. */
    double quiet_limit;
    double silent_limit;
    double stall_limit;

    /* Within this quiet spell: */
    const char *breakage;
    double next_judgement;
    const struct plan *fresh;
};

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double grace(const struct watch *watch)
{
    const double share = (watch->ran - watch->quiet) / 10;
    return larger(watch->run->request.profile->grace.value,
                  share < GRACE_SECONDS_MAX ? share : GRACE_SECONDS_MAX);
}

static bool logs_grew(struct watch *watch, bool now)
{
    const struct words *patterns = &watch->run->request.profile->logs.value;
    if (!patterns->count ||
        (!now && watch->ran - watch->logs_seen < grace(watch) / LOG_LOOKS_PER_GRACE))
        return false;
    const long long before = watch->log_bytes;
    watch->logs_seen = watch->ran;
    watch->log_bytes = logs_size(patterns);
    return watch->log_bytes != before;
}

double watch_useful_bytes(struct traffic before, struct traffic now)
{
    const double packets = (double)(now.packets - before.packets);
    const double share =
        packets > 0 ? (double)(now.delivered - before.delivered) / packets : 1;
    return (double)(now.link_bytes - before.link_bytes) * share +
           (double)(now.rdma_bytes - before.rdma_bytes);
}

static bool carried_traffic(struct watch *watch, double seconds)
{
    if (watch->run->request.job->local)
        return false;
    const struct traffic before = watch->traffic;
    watch->traffic = system_traffic();
    return watch_useful_bytes(before, watch->traffic) > IDLE_BYTES_PER_SECOND * seconds;
}

static void break_quiet(struct watch *watch)
{
    watch->quiet = watch->next_judgement = 0;
    watch->breakage = NULL;
    if (watch->fatal_seen > 0 && watch->ran - watch->fatal_seen > grace(watch))
        watch->fatal_outlived = true;
}

/* Moves the clocks on by `seconds`, in which the job did or did not use the network. */
static void advance(struct watch *watch, double seconds, bool traffic, bool check_logs)
{
    const struct relay_state state = relay_look(watch->relay);
    if (state.blocked || signals_suspended() || process_is_stopped(watch->launcher))
        return;
    watch->ran += seconds;
    watch->silent += seconds;
    watch->quiet += seconds;
    if (state.fatal && watch->fatal_seen == 0)
        watch->fatal_seen = watch->ran;

    const bool output =
        logs_grew(watch, check_logs) || state.progress != watch->progress;
    watch->progress = state.progress;
    if (output)
        watch->silent = 0;
    if (output || traffic)
        break_quiet(watch);
}

/* Waits for one tick. Returns whether the launcher still runs. */
static bool tick(struct watch *watch)
{
    const double start = clock_steady();
    if (process_wait(watch->launcher, TICK_SECONDS))
        return false;
    /* A much longer tick means that we were stopped along with the job. */
    const double seconds = clock_steady() - start;
    advance(watch, seconds < 2 * TICK_SECONDS ? seconds : TICK_SECONDS,
            carried_traffic(watch, seconds), false);
    return true;
}

/* Our own agents' traffic is not the job's. Returns whether the job is still quiet
 * after them, and one tick more. */
static bool still_quiet(struct watch *watch, double since)
{
    const double before = watch->quiet;
    const double seconds = clock_steady() - since;
    const double deadline = watch->run->crew.deadline;
    advance(watch, seconds < deadline ? seconds : deadline, false, true);
    (void)carried_traffic(watch, seconds);
    return tick(watch) && watch->quiet > before && !signals_interruption();
}

static const char *find_breakage(struct watch *watch)
{
    watch->fresh = run_resurvey(watch->run, watch->launcher);
    return plan_breakage(watch->run->arena, watch->attempt->plan, watch->fresh);
}

static struct whereabouts find_ranks(const struct watch *watch)
{
    struct arena *arena = watch->run->arena;
    struct crew crew = watch->run->crew;
    struct ranks ranks = {0};
    struct error error;
    crew.companion = watch->launcher;
    if (nodes_inspect(arena, &crew, watch->attempt->id, &ranks, &error) < 0)
        return (struct whereabouts){
            .text = text_format(arena, "its ranks cannot be seen: %s", error.text)};
    return stacks_merge(arena, &ranks);
}

static bool fatal_stands(const struct watch *watch)
{
    return watch->fatal_seen > 0 && !watch->fatal_outlived;
}

/* The surveyed hosts can be more than those that got a rank. A lost one stops a
 * launcher that has a daemon there, but not an srun that passed it over. */
static bool may_be_untouched(const struct watch *watch, const struct whereabouts *ranks)
{
    const struct job *job = watch->run->request.job;
    return !job->all_hosts_used &&
           (ranks->on_one_node || (!ranks->text && job->launcher == LAUNCHER_SRUN));
}

/* The job has had its time, with a fatal error or a path that was broken. */
static bool judge(struct watch *watch)
{
    const double start = clock_steady();
    const bool stays_broken = find_breakage(watch) && watch->breakage;
    watch->next_judgement = 2 * watch->quiet;
    if (!stays_broken && !fatal_stands(watch)) {
        watch->breakage = NULL;
        (void)still_quiet(watch, start);
        return false;
    }
    /* Agents cannot start while a node is lost. */
    struct whereabouts ranks = {0};
    if (!watch->fresh->survey->trouble)
        ranks = find_ranks(watch);
    if (!still_quiet(watch, start) || ranks.held || ranks.computing ||
        ranks.finishing || (!fatal_stands(watch) && may_be_untouched(watch, &ranks)))
        return false;
    watch->attempt->stacks = ranks.text;
    watch->attempt->ending = ENDED_STUCK;
    return true;
}

static void look_at_paths(struct watch *watch)
{
    const double start = clock_steady();
    const double quiet = watch->quiet;
    const double silent = watch->silent;
    const bool long_silent = watch->silent_limit > 0 && silent >= watch->silent_limit;
    const char *breakage = find_breakage(watch);
    if (!breakage && quiet >= watch->quiet_limit)
        watch->quiet_limit = 2 * quiet;
    if (long_silent)
        watch->silent_limit = 2 * silent;
    if (still_quiet(watch, start)) {
        watch->breakage = breakage;
    } else if (breakage && long_silent && watch->silent > silent &&
               !watch->launcher->ended && !signals_interruption()) {
        relay_end_line(watch->relay);
        say("attempt %d has printed nothing for %s, and %s; it is left running, as "
            "this host still receives traffic; end it if that is not the job's",
            watch->attempt->number, duration_text(watch->run->arena, silent), breakage);
    }
}

/* The job has been quiet for watch.stall, and nothing is broken. */
static bool report_stall(struct watch *watch)
{
    struct arena *arena = watch->run->arena;
    const enum on_stall action = watch->run->request.profile->on_stall.value;
    const double start = clock_steady();
    const double quiet = watch->quiet;
    const struct whereabouts ranks = find_ranks(watch);
    watch->stall_limit = 2 * quiet;
    if (!still_quiet(watch, start) || ranks.held)
        return false;

    watch->attempt->stacks = ranks.text;
    relay_end_line(watch->relay);
    say("attempt %d has been quiet for %s, and nothing is found broken: %s",
        watch->attempt->number, duration_text(arena, quiet), ranks.text);
    if (action == ON_STALL_REPORT || (action == ON_STALL_RETRY && !ranks.in_collective))
        return false;
    watch->attempt->ending = ENDED_STALLED;
    return true;
}

/* Does what is due. Returns whether the attempt must be ended. */
static bool act(struct watch *watch)
{
    const bool has_paths = job_spans_nodes(watch->run->request.job);
    const bool stall_is_on = watch->run->request.profile->stall.value > 0;
    const bool stalled = stall_is_on && watch->quiet >= watch->stall_limit;

    if ((watch->breakage || fatal_stands(watch)) &&
        watch->quiet >= larger(grace(watch), watch->next_judgement))
        return judge(watch);
    if (watch->breakage)
        return false;
    if (has_paths &&
        (stalled || watch->quiet >= larger(watch->quiet_limit, grace(watch) / 2) ||
         (stall_is_on && watch->silent >= watch->silent_limit)))
        look_at_paths(watch);
    return stalled && !watch->breakage && watch->quiet >= watch->stall_limit &&
           !watch->launcher->ended && report_stall(watch);
}

const struct plan *watch_attempt(struct run *run, struct attempt *attempt,
                                 struct process *launcher, struct relay *relay)
{
    const double stall = run->request.profile->stall.value;
    struct watch watch = {
        run, attempt, launcher, relay, .silent_limit = stall, .stall_limit = stall};
    /* A row of jobs that compute in silence must not spend what a failure will need. */
    if (crew_must_save(run->arena, &run->crew))
        watch.quiet_limit = stall;
    while (tick(&watch))
        /* A job that was told to end may be saving a checkpoint. */
        if (!run->observing && !signals_interruption() && act(&watch)) {
            attempt->quiet_seconds = watch.quiet;
            return watch.fresh;
        }
    return NULL;
}
