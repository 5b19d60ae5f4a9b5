/* Runs the job: attempt, diagnosis, fallback, and again. */
#pragma once

#include "base/process.h"
#include "plan/plan.h"
#include "survey/surveyor.h"

enum ending {
    ENDED_ITSELF,
    ENDED_STUCK,   /* we ended it: a broken path, or a fatal error and then silence */
    ENDED_STALLED, /* we ended it, as watch.on_stall asks, with nothing broken */
};

struct attempt {
    int number;
    const char *id;
    const struct plan *plan;
    struct command command;
    double seconds;
    double quiet_seconds; /* at its end, if we ended it */
    enum ending ending;
    struct exit_status status;
    bool lost_output;
    const char *stacks; /* where its ranks last were, or NULL */
    struct diagnosis diagnosis;
};

struct run {
    struct arena *arena;
    struct plan_request request; /* with the latest survey and the fallbacks so far */
    struct crew crew;
    bool replaying; /* `request.survey` stands for every survey */
    bool observing; /* launch the job's own command, and neither act nor speak */
    struct words rule_directories;
    const struct survey *first_survey;
    VEC(struct attempt) attempts;
};

/* Sets how the last attempt ended. Fails only if the first could not be started, and
 * has then read nothing from stdin. */
int run_job(struct run *run, const struct plan *plan, struct exit_status *status,
            struct error *error);

/* The command for a plan, with an attempt's id and number in its environment. */
int run_command(const struct run *run, const struct plan *plan, const char *id,
                int number, struct command *command, struct settings *added,
                struct error *error);

/* Surveys again, and plans as before on that. Gives up when `launcher`, if any, ends.
 */
const struct plan *run_resurvey(struct run *run, struct process *launcher);

/* Says those notices that are due. */
void run_tell(const struct run *run, const struct notices *notices);
