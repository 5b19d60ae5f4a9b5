/* The main job: launch, or step aside. */
#include "base/clock.h"
#include "base/environment.h"
#include "base/say.h"
#include "base/signals.h"
#include "cli/dry_run.h"
#include "cli/report.h"
#include "launcher/launcher.h"
#include "store/memory.h"

static int become(const struct invocation *call, const struct command *bare,
                  const char *why)
{
    struct error error;
    if (call->dry_run)
        return dry_run_untouched(call, bare, why);
    (void)process_replace(bare, &error);
    say("%s", error.text);
    return EXIT_NO_LAUNCHER;
}

static int step_aside(const struct invocation *call, const struct prepared *prepared,
                      struct outcome *outcome, const char *why)
{
    const struct job *job = &prepared->job;
    const struct command bare = launcher_bare_command(call->arena, job);
    const enum site_mode mode = prepared->profile.mode.value;
    outcome->passed = why;
    if (!call->dry_run && mode != MODE_OFF) {
        if (!job->passes_quietly && mode == MODE_ENFORCE &&
            memory_first_time(call->arena, job, why))
            say("%s; launching the job untouched", why);
        if (!job->passes_quietly || call->report)
            report_launch(call, prepared, outcome);
    }
    return become(call, &bare, why);
}

/* Why we were asked, through the environment, to keep out; or NULL. */
static const char *told_to_keep_out(const struct invocation *call)
{
    const char *state = environment_get(&call->environment, "MPIWARDEN");
    if (state && word_among(text_lower(call->arena, state), "off 0 no false"))
        return "MPIWARDEN is off";
    return environment_get(&call->environment, ID_VARIABLE)
               ? "this launch is inside another"
               : NULL;
}

static int die_of(int number)
{
    signals_die_of(number);
    return 128 + number;
}

/* One profile serves many launchers, so its arguments may be meant for another. */
static void drop_foreign_arguments(struct arena *arena, struct prepared *prepared)
{
    struct profile *profile = &prepared->profile;
    struct error error;
    if (!profile->args.value.count ||
        launcher_check_arguments(arena, &prepared->job, &profile->args.value, &error) ==
            0)
        return;
    profile->args.value = (struct words){0};
    words_add(
        arena, &profile->warnings,
        text_format(arena, "%s is ignored: %s", profile->args.origin.why, error.text));
}

static void gather_notices(struct arena *arena, struct prepared *prepared)
{
    const char *trouble = prepared->run.request.survey->trouble;
    WORDS_EACH (warning, &prepared->profile.warnings)
        VEC_PUSH(arena, &prepared->notices, (struct notice){NOTICE_ONCE, warning});
    if (trouble && !prepared->plan->obstacle)
        VEC_PUSH(
            arena, &prepared->notices,
            (struct notice){
                NOTICE_ONCE,
                text_format(
                    arena, "the survey is incomplete: %s; launching with what is known",
                    trouble)});
}

static int carry_out(const struct invocation *call, struct prepared *prepared,
                     struct outcome *outcome)
{
    struct run *run = &prepared->run;
    const struct plan *plan = prepared->plan;
    struct exit_status status = {.code = EXIT_REFUSED};
    struct error error;
    if (plan->refusal && !run->observing) {
        say("refusing to launch: %s", plan->refusal);
    } else if (call->dry_run) {
        return dry_run_plan(call, prepared);
    } else {
        if (!run->observing) {
            run_tell(run, &prepared->notices);
            run_tell(run, &plan->notices);
        }
        if (run_job(run, plan, &status, &error) < 0)
            return step_aside(call, prepared, outcome,
                              text_copy(call->arena, error.text));
    }
    outcome->status = status.code;
    if (!call->dry_run)
        report_launch(call, prepared, outcome);
    return status.signal ? die_of(status.signal) : status.code;
}

int cli_launch(const struct invocation *call)
{
    struct outcome outcome = {.started = clock_wall()};
    struct prepared prepared;
    struct command bare;
    int status = prepare_launcher(call, &bare);
    if (status)
        return status;
    const char *why = told_to_keep_out(call);
    if (why)
        return become(call, &bare, why);

    if ((status = prepare_job(call, &bare, JOB_TO_RUN, &prepared)))
        return status;
    why = prepared.profile.mode.value == MODE_OFF ? "site.mode is off"
                                                  : prepared.job.passes;
    if (why)
        return step_aside(call, &prepared, &outcome, why);

    drop_foreign_arguments(call->arena, &prepared);
    signals_catch();
    if ((status = prepare_plan(call, SURVEY_CACHED, &prepared)))
        return status;
    if (!prepared.run.observing)
        prepare_spare_nodes(call, &prepared);
    if (signals_interruption())
        return die_of(signals_interruption());
    gather_notices(call->arena, &prepared);
    return carry_out(call, &prepared, &outcome);
}
