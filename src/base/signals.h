/* Signals from outside: noted, and passed on to the launcher. */
#pragma once

#include "base/process.h"

/* Starts catching. Signals that were ignored stay ignored, here and in children, and
 * a closed pipe becomes a write error. */
void signals_catch(void);

/* Whether a launcher must share our process group, to use a controlling terminal. */
bool signals_have_terminal(void);

/* Passes signals on to `process` from now on; NULL stops that. A signal that the
 * terminal sent is not passed to a process in our group, which already has it. */
void signals_forward_to(const struct process *process);

/* The first signal that asked us to end, or 0. Waits give up when it is set. While a
 * launcher runs only INT, TERM, HUP and QUIT count: it decides what the rest mean. */
int signals_interruption(void);

/* The latest signal that was passed to the current launcher and did not ask it to end,
 * or 0. Each is returned once. */
int signals_take_passed(void);

/* Whether the job is suspended through us, or has been continued since the last call.
 */
bool signals_suspended(void);

/* Dies of `number`, without a core file. Returns only if it is not fatal. */
void signals_die_of(int number);
