/* The journal: each event and each action of a launch, as a line of JSON. */
#pragma once

#include "model/event_json.h"

/* A failure to write is said once, and never touches the job. */
struct journal {
    const char *path; /* NULL if there is none */
};

/* `path` may be NULL. An earlier file of that name is replaced. */
struct journal journal_open(const char *path);

void journal_event(struct journal *journal, const struct event *event);
void journal_action(struct journal *journal, const struct action *action);
