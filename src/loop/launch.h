/* One launch: what the loop is given, and the attempts that it leaves on record. */
#pragma once

#include "base/process.h"
#include "judge/judge.h"
#include "nodes/agents.h"
#include "plan/plan.h"

struct attempt {
    int number;
    const char *id;
    const struct plan *plan;
    struct command command;
    double seconds;
    struct exit_status status;
    struct ruling ruling;
};

struct launch {
    struct arena *arena;
    struct plan_request request; /* with the latest survey and the fallbacks so far */
    struct crew crew;
    bool replaying; /* `request.survey` stands for every survey */
    bool observing; /* launch the job's own command, and neither act nor speak */
    struct words rule_directories;
    const char *journal;    /* its path, or NULL */
    struct words own_files; /* the others that we write, such as the report */
    const struct survey *first_survey;
    VEC(struct attempt) attempts;
};

/* The command for a plan, with an attempt's id and number in its environment. */
int launch_command(const struct launch *launch, const struct plan *plan, const char *id,
                   int number, struct command *command, struct settings *added,
                   struct error *error);

/* Says those notices that are due. */
void launch_tell(const struct launch *launch, const struct notices *notices);
