/* One look at a running attempt, step by step. */
#pragma once

#include "judge/state.h"

void round_begin(struct judge *judge, const char *reason);
void round_take_words(struct judge *judge, const struct event *event);
void round_take_test(struct judge *judge, const struct event *event);
void round_take_ranks(struct judge *judge, const struct event *event);
void round_take_prospect(struct judge *judge, const struct event *event);
