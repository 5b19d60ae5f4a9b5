#include "run/attempt.h"

#include "base/clock.h"
#include "base/signals.h"
#include "plan/fallback.h"
#include "run/logs.h"
#include "run/watch.h"

/* Open MPI 4's mpirun can take over 2 s to act on SIGTERM. */
static const double LAUNCHER_PATIENCE_SECONDS = 4;
/* So that the shortest jobs do not pay for a guard. */
static const double GUARD_AFTER_SECONDS = 0.1;

bool attempt_succeeded(const struct attempt *attempt)
{
    return attempt->ending == ENDED_ITSELF && attempt->status.code == 0;
}

bool attempt_was_interrupted(const struct attempt *attempt)
{
    return signals_interruption() || (attempt->ending == ENDED_ITSELF &&
                                      (attempt->status.signal || signals_disturbed()));
}

static struct diagnosis stall_diagnosis(const struct run *run,
                                        const struct attempt *attempt)
{
    struct diagnosis diagnosis = {
        .cause = CAUSE_HANG,
        .retry = run->request.profile->on_stall.value == ON_STALL_RETRY,
        .advice = "If ranks wait in different MPI calls, look at the few that differ."};
    words_add(run->arena, &diagnosis.evidence, attempt->stacks);
    return diagnosis;
}

/* Hydra passes on a rank's own exit status without a word, and MPICH 4.0 often loses
 * the message of MPI_Abort. Larger statuses are a shell's or a signal's. */
static struct diagnosis wordless_diagnosis(const struct run *run,
                                           const struct attempt *attempt,
                                           struct relay *relay)
{
    enum { OWN_STATUS_MAX = 125 };
    if (attempt->ending != ENDED_ITSELF || run->request.job->program != PROGRAM_MPI ||
        attempt->status.code > OWN_STATUS_MAX || run->request.survey->trouble ||
        !relay_look(relay).progress)
        return (struct diagnosis){.cause = CAUSE_UNKNOWN};
    struct diagnosis diagnosis = {
        .cause = CAUSE_APP,
        .advice = "The program chose that status, through exit or MPI_Abort."};
    words_add(run->arena, &diagnosis.evidence,
              text_format(run->arena,
                          "it exited with %d, and nothing that it used is broken",
                          attempt->status.code));
    return diagnosis;
}

/* A survey costs a launch, so it is taken only where it could change the verdict. */
static struct diagnosis weigh(struct run *run, const struct attempt *attempt,
                              const struct diagnosis *output, const struct plan *fresh)
{
    const bool may_be_network = job_spans_nodes(run->request.job) &&
                                (output->yields || output->cause <= CAUSE_UNKNOWN);
    if (!fresh && (output->retry || output->cause == CAUSE_SHM || may_be_network))
        fresh = run_resurvey(run, NULL);
    return fresh ? plan_verdict(run->arena, output, attempt->plan, fresh) : *output;
}

int attempt_run(struct run *run, struct attempt *attempt, struct input *input,
                struct error *error)
{
    struct process_options options = {.input = input_plumbing(input),
                                      .own_group = !signals_have_terminal()};
    struct process launcher;
    const double start = clock_steady();
    const double start_time = clock_wall();
    relay_plumb(&options);
    if (process_start(&attempt->command, &options, &launcher, error) < 0)
        return -1;
    signals_forward_to(&launcher);

    struct relay *relay = relay_start(&launcher, &run->rule_directories);
    if (!relay || input_start(input, &launcher) < 0) {
        process_end(&launcher, LAUNCHER_PATIENCE_SECONDS);
        signals_forward_to(NULL);
        process_close(&launcher);
        return error_set(error, "cannot start a thread to relay the job's streams");
    }
    relay_release(relay, run->arena);

    /* If we are killed, Open MPI 5's launcher dies without ending this host's ranks. */
    struct process guard;
    const bool guarded = !run->observing &&
                         !process_wait(&launcher, GUARD_AFTER_SECONDS) &&
                         nodes_guard(run->arena, &run->crew, attempt->id, &guard);
    const struct plan *fresh = watch_attempt(run, attempt, &launcher, relay);
    if (guarded) {
        process_end(&guard, 0);
        process_close(&guard);
    }
    /* What a launcher prints on being ended is not evidence. */
    struct diagnosis output = {0};
    if (attempt->ending == ENDED_STUCK) {
        logs_match(&run->request.profile->logs.value, start_time, relay);
        output = relay_diagnose(run->arena, relay);
    }
    process_end(&launcher, LAUNCHER_PATIENCE_SECONDS);
    signals_forward_to(NULL);
    relay_finish(relay);
    attempt->seconds = clock_steady() - start;
    attempt->status = launcher.status;
    attempt->lost_output = relay_lost_output(relay);
    if (attempt_succeeded(attempt) || attempt_was_interrupted(attempt))
        return 0;

    if (attempt->ending == ENDED_ITSELF) {
        logs_match(&run->request.profile->logs.value, start_time, relay);
        output = relay_diagnose(run->arena, relay);
    }
    attempt->diagnosis = attempt->ending == ENDED_STALLED
                             ? stall_diagnosis(run, attempt)
                             : weigh(run, attempt, &output, fresh);
    if (attempt->diagnosis.cause == CAUSE_NONE)
        attempt->diagnosis = wordless_diagnosis(run, attempt, relay);
    if (attempt->diagnosis.cause != CAUSE_UNKNOWN && !run->observing)
        relay_end_line(relay);
    return 0;
}
