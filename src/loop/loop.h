/* The one loop: get an event, journal it, ask the judge, and do what it asks for. */
#pragma once

#include "loop/launch.h"

/* Runs the job, or refuses it, and sets how we are to end. Fails only if the first
 * attempt could not be started, and has then read nothing from stdin. */
int loop_run(struct launch *launch, const struct plan *plan, struct exit_status *status,
             struct error *error);
