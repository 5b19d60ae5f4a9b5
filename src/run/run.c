#include "run/run.h"

#include "base/environment.h"
#include "base/say.h"
#include "base/signals.h"
#include "base/system.h"
#include "base/units.h"
#include "launcher/launcher.h"
#include "model/exit_code.h"
#include "nodes/visit.h"
#include "plan/fallback.h"
#include "run/attempt.h"
#include "run/helper.h"
#include "scheduler/scheduler.h"
#include "store/memory.h"

static const double PREPARE_SECONDS_MAX = 3600;
static const double PATIENCE = 4;

static struct words attempt_variables(struct arena *arena, const char *id, int number)
{
    struct words variables = {0};
    WORDS_ADD(arena, &variables, text_format(arena, ID_VARIABLE "=%s", id),
              text_format(arena, ATTEMPT_VARIABLE "=%d", number));
    return variables;
}

int run_command(const struct run *run, const struct plan *plan, const char *id,
                int number, struct command *command, struct settings *added,
                struct error *error)
{
    struct words variables = attempt_variables(run->arena, id, number);
    struct job job = *run->request.job;
    job.environment = environment_apply(run->arena, &job.environment, &variables);
    if (run->observing)
        *command = launcher_bare_command(run->arena, &job);
    else if (launcher_command(run->arena, &job, plan, run->crew.agent, command, added,
                              error) < 0)
        return -1;
    words_append(run->arena, &variables, &command->env);
    command->env = variables;
    return 0;
}

/* Agents that share busy nodes with spinning ranks may just need longer. */
static bool deserves_patience(const struct survey *last, double deadline)
{
    VEC_EACH (const struct node, node, &last->nodes)
        if (node->state == CHECK_BROKEN)
            return false;
    return last->seconds >= deadline / 2;
}

const struct plan *run_resurvey(struct run *run, struct process *launcher)
{
    struct crew crew = run->crew;
    crew.companion = launcher;
    if (deserves_patience(run->request.survey, crew.deadline))
        crew.deadline *= PATIENCE;
    if (!run->replaying)
        run->request.survey = surveyor_survey(run->arena, &crew, SURVEY_FRESH);
    return plan_make(run->arena, &run->request);
}

void run_tell(const struct run *run, const struct notices *notices)
{
    VEC_EACH (const struct notice, notice, notices)
        if (notice->kind == NOTICE_ALWAYS ||
            (notice->kind == NOTICE_ONCE &&
             memory_first_time(run->arena, run->request.job, notice->text)))
            say("%s", notice->text);
}

static void tell_diagnosis(struct arena *arena, const struct attempt *attempt)
{
    const struct diagnosis *diagnosis = &attempt->diagnosis;
    const char *evidence = diagnosis->evidence.count ? diagnosis->evidence.items[0]
                                                     : "no cause was printed";
    if (attempt->ending == ENDED_STALLED)
        say("attempt %d was ended for that stall, as watch.on_stall asks",
            attempt->number);
    else if (attempt->ending == ENDED_STUCK)
        say("attempt %d stalled for %s and was ended (%s): %.300s", attempt->number,
            duration_text(arena, attempt->quiet_seconds), cause_name(diagnosis->cause),
            evidence);
    else
        say("attempt %d failed (%s): %.300s", attempt->number,
            cause_name(diagnosis->cause), evidence);
}

static void tell_advice(struct arena *arena, const struct diagnosis *diagnosis,
                        const char *why_not)
{
    const char *lines = words_join(arena, &diagnosis->profile_lines, "; ");
    say("not retrying%s%s. %s%s%s", why_not ? ": " : "", why_not ? why_not : "",
        diagnosis->advice ? diagnosis->advice : "", *lines ? " In a profile: " : "",
        lines);
}

/* Why the job may not run again, short of anything that acts on the nodes; or NULL. */
static const char *bar_to_retry(const struct run *run, const struct attempt *attempt,
                                struct input *input)
{
    struct arena *arena = run->arena;
    const struct profile *profile = run->request.profile;
    const struct job *job = run->request.job;
    const double worked = attempt->seconds - attempt->quiet_seconds;
    double left;
    if (attempt->number >= profile->attempts.value)
        return text_format(arena, "retry.attempts is %d", profile->attempts.value);
    if (worked > profile->window.value && !profile->restartable.value)
        return text_format(
            arena, "it ran for %s, past retry.window, and retry.restartable is off",
            duration_text(arena, worked));
    if (scheduler_time_left(arena, &job->allocation, &job->environment, &left) &&
        left < attempt->seconds)
        return text_format(arena, "the allocation has %s left, and the attempt took %s",
                           duration_text(arena, left > 0 ? left : 0),
                           duration_text(arena, attempt->seconds));
    return input_rewind(input);
}

/* Ends what is left of an attempt. Returns what went wrong, or NULL. */
static const char *sweep(const struct run *run, const struct attempt *attempt)
{
    struct error error;
    if (nodes_sweep(run->arena, &run->crew, attempt->id, &error) == 0)
        return NULL;
    return text_format(run->arena, "ranks of attempt %d may still be running (%s)",
                       attempt->number, error.text);
}

static const char *prepare(const struct run *run, const struct attempt *attempt)
{
    struct helper helper = {&run->request.profile->prepare.value, .heard = true,
                            .timeout = PREPARE_SECONDS_MAX};
    struct error error;
    words_add(run->arena, &helper.env,
              text_format(run->arena, ATTEMPT_VARIABLE "=%d", attempt->number + 1));
    if (!helper.argv->count || helper_run(run->arena, &helper, &error) == 0)
        return NULL;
    return text_format(run->arena, "retry.prepare failed: %s", error.text);
}

/* Says why an attempt failed and what follows. Returns the next plan, or NULL. */
static const struct plan *recover(struct run *run, struct attempt *attempt,
                                  struct input *input, const struct words *tried)
{
    struct arena *arena = run->arena;
    struct diagnosis *diagnosis = &attempt->diagnosis;
    const bool we_ended_it = attempt->ending != ENDED_ITSELF;
    if (diagnosis->cause == CAUSE_UNKNOWN && !we_ended_it)
        return NULL;
    tell_diagnosis(arena, attempt);

    struct next_step next = {0};
    const char *why_not = NULL;
    if (diagnosis->retry) {
        next = fallback_next(arena, &run->request, attempt->plan, diagnosis, tried);
        why_not = next.plan      ? bar_to_retry(run, attempt, input)
                  : next.refusal ? next.refusal
                                 : "no fallback is left";
    }
    if (next.advice) {
        diagnosis->profile_lines = (struct words){0};
        words_add(arena, &diagnosis->profile_lines, next.advice);
    }
    const bool wanted = next.plan && !why_not;
    const char *leftovers = wanted || we_ended_it ? sweep(run, attempt) : NULL;
    why_not = why_not ? why_not : leftovers;
    if (wanted && !why_not && !signals_interruption())
        why_not = prepare(run, attempt);
    if (signals_interruption())
        return NULL;
    if (!wanted || why_not) {
        tell_advice(arena, diagnosis, why_not);
        return NULL;
    }
    say("attempt %d of %d: %s%s%s", attempt->number + 1,
        run->request.profile->attempts.value, next.change,
        next.advice ? "; to start there next time, set " : "",
        next.advice ? next.advice : "");
    run->request.fallbacks = next.fallbacks;
    return next.plan;
}

/* Bare, both Hydras fail when they cannot write, and Open MPI does not. */
static struct exit_status status_of(const struct run *run,
                                    const struct attempt *attempt)
{
    enum { HYDRA_FAILED = 255 };
    if (attempt->ending != ENDED_ITSELF)
        return (struct exit_status){.code = EXIT_STALLED};
    if (attempt_succeeded(attempt) && attempt->lost_output &&
        job_uses_hydra(run->request.job))
        return (struct exit_status){.code = HYDRA_FAILED};
    return attempt->status;
}

int run_job(struct run *run, const struct plan *plan, struct exit_status *status,
            struct error *error)
{
    struct arena *arena = run->arena;
    struct input *input = input_create(!run->request.job->leaves_input);
    struct words tried = {0};
    while (plan) {
        struct attempt attempt = {.number = (int)run->attempts.count + 1,
                                  .id = system_random_id(arena),
                                  .plan = plan};
        struct settings added = {0};
        if (run_command(run, plan, attempt.id, attempt.number, &attempt.command, &added,
                        error) < 0 ||
            attempt_run(run, &attempt, input, error) < 0) {
            if (attempt.number == 1)
                return -1;
            say("attempt %d could not start: %s", attempt.number, error->text);
            return 0;
        }
        *status = status_of(run, &attempt);
        if (attempt_succeeded(&attempt) && attempt.number > 1)
            memory_keep_cures(arena, run->request.job, &run->request.fallbacks);
        /* A launcher that was killed had no time to end its ranks. */
        if (attempt.status.signal && attempt_was_interrupted(&attempt) &&
            !run->observing)
            (void)sweep(run, &attempt);

        const bool over = attempt_succeeded(&attempt) ||
                          attempt_was_interrupted(&attempt) || run->observing;
        if (!over)
            words_add(arena, &tried, plan_signature(arena, plan));
        plan = over ? NULL : recover(run, &attempt, input, &tried);
        if (!over && signals_interruption())
            *status = (struct exit_status){128 + signals_interruption(),
                                           signals_interruption()};
        VEC_PUSH(arena, &run->attempts, attempt);
    }
    return 0;
}
