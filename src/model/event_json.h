/* Events and actions as the lines of a journal. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "model/action.h"
#include "model/event.h"

enum { JOURNAL_VERSION = 1 };

/* New references. */
json_t *event_to_json(const struct event *event);
json_t *action_to_json(const struct action *action);

int event_from_json(struct arena *arena, const json_t *json, struct event *event,
                    struct error *error);

const char *action_name(enum action_kind kind);
