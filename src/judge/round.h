/* One look at a running attempt, step by step, and what follows from it. */
#pragma once

#include "judge/state.h"

/* When the job was last known to move, or unable to. */
double round_still_since(const struct trial *trial);

/* The same, or when it last printed. */
double round_quiet_since(const struct trial *trial);

/* Whether a fatal error has come that the ranks have not outlived. */
bool round_fatal_stands(const struct judge *judge);

/* Whether the job has been quiet for long enough to report a stall. */
bool round_stall_is_due(const struct judge *judge);

/* Closes the spell if the ranks have moved since it opened. Returns whether they do or
 * did. */
bool round_ranks_move(struct judge *judge, const struct outlook *outlook);

void round_begin(struct judge *judge, const char *reason);
void round_take_words(struct judge *judge, const struct event *event);
void round_take_test(struct judge *judge, const struct event *event);
void round_take_ranks(struct judge *judge, const struct event *event);
void round_take_prospect(struct judge *judge, const struct event *event);

/* With `relaunch`, another attempt is meant to follow. */
void round_end_attempt(struct judge *judge, bool relaunch, const char *reason);
