/* Between attempts: what to make of one that has ended, and how the next begins. */
#pragma once

#include "judge/state.h"

void aftermath_begin(struct judge *judge, const struct event *event);
void aftermath_take_start(struct judge *judge, const struct event *event);

void aftermath_take_end(struct judge *judge, const struct event *event);
void aftermath_take_words(struct judge *judge, const struct event *event);
void aftermath_take_test(struct judge *judge, const struct event *event);
void aftermath_take_prospect(struct judge *judge, const struct event *event);
void aftermath_take_sweep(struct judge *judge, const struct event *event);
void aftermath_take_restoring(struct judge *judge, const struct event *event);
void aftermath_take_preparing(struct judge *judge, const struct event *event);
void aftermath_take_last_sweep(struct judge *judge, const struct event *event);

/* A signal has asked us to end. */
void aftermath_give_up(struct judge *judge, int signal);
