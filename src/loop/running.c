#include "loop/running.h"

#include "base/clock.h"
#include "base/signals.h"

/* Open MPI 4's mpirun can take over 2 s to act on SIGTERM. */
static const double LAUNCHER_PATIENCE_SECONDS = 4;
/* So that the shortest jobs pay for neither a guard nor an observer. */
static const double AGENTS_AFTER_SECONDS = 0.1;
static const double TICK_SECONDS = 1;
/* A job may have a log per rank, on a file system that minds being asked. */
static const double LOG_POLLS_PER_GRACE = 4;

static int start_launcher(struct running *running, const struct launch *launch,
                          const struct command *command, struct input *input,
                          struct error *error)
{
    struct process_options options = {.input = input_plumbing(input),
                                      .own_group = !signals_have_terminal()};
    struct process *launcher = &running->launcher;
    relay_plumb(&options);
    if (process_start(command, &options, launcher, error) < 0)
        return -1;
    signals_forward_to(launcher);
    running->listener = listener_create(&launch->rule_directories);
    running->relay = relay_start(launch->arena, launcher, running->listener);
    if (running->relay && input_start(input, launcher) == 0)
        return 0;
    process_end(launcher, LAUNCHER_PATIENCE_SECONDS);
    signals_forward_to(NULL);
    process_close(launcher);
    return error_set(error, "cannot start a thread to relay the job's streams");
}

int running_start(struct running *running, struct launch *launch,
                  const struct attempt *attempt, struct input *input,
                  const struct terms *terms, struct error *error)
{
    struct arena *arena = launch->arena;
    *running =
        (struct running){.logs = logs_open(arena, &launch->request.profile->logs.value),
                         .output = output_mark()};
    if (!launch->observing)
        running->ledger = ledger_open(arena, launch->request.job);
    running->observers = observers_create(arena, &launch->crew, attempt->id,
                                          terms->grace, terms->heartbeat);
    running->started = running->logs_polled = clock_steady();
    if (start_launcher(running, launch, &attempt->command, input, error) < 0)
        return -1;
    running->alive = true;
    if (process_wait(&running->launcher, AGENTS_AFTER_SECONDS))
        return 0;
    /* If we are killed, Open MPI 5's launcher dies without ending this host's ranks. */
    running->guarded = !launch->observing &&
                       nodes_guard(arena, &launch->crew, attempt->id, &running->guard);
    observers_start_here(running->observers);
    return 0;
}

bool running_wait(struct running *running)
{
    const double start = clock_steady();
    (void)process_wait(&running->launcher, TICK_SECONDS);
    return clock_steady() - start > 2 * TICK_SECONDS;
}

struct tick running_tick(struct running *running, const struct terms *terms)
{
    const struct relay_state before = running->relayed;
    const struct relay_state now = running->relayed = relay_look(running->relay);
    struct tick tick = {.printed = now.pieces != before.pieces,
                        .signal = signals_take_passed()};
    if (!running->alive)
        return tick;
    tick.held = signals_suspended() || process_is_stopped(&running->launcher) ||
                (now.writing && !tick.printed);
    tick.unobserved = running->unobserved = observers_failed(running->observers);
    tick.watched = !running->ranks_seen && running->observers &&
                   observers_are_out(running->observers);
    if (clock_steady() - running->logs_polled >= terms->grace / LOG_POLLS_PER_GRACE) {
        running->logs_polled = clock_steady();
        tick.printed |= logs_poll(running->logs, running->listener);
    }
    const struct alarms alarms = listener_alarms(running->listener);
    tick.fatal = alarms.fatal > running->alarms.fatal;
    tick.exception = alarms.exceptions > running->alarms.exceptions;
    running->alarms = alarms;
    return tick;
}

struct end running_finish(struct running *running, struct attempt *attempt)
{
    process_end(&running->launcher, LAUNCHER_PATIENCE_SECONDS);
    signals_forward_to(NULL);
    if (running->guarded) {
        process_end(&running->guard, 0);
        process_close(&running->guard);
    }
    observers_stop(running->observers);
    relay_finish(running->relay);
    running->alive = false;
    attempt->seconds = clock_steady() - running->started;
    attempt->status = running->launcher.status;
    return (struct end){attempt->status.code, attempt->status.signal,
                        .lost_output = relay_look(running->relay).lossy};
}
