/* While an attempt runs: when to look at it, when to tell the user, and when to end it.
 */
#pragma once

#include "judge/state.h"

/* For an attempt that starts now. */
struct watch watch_create(const struct judge *judge);

/* Keeps the tick's facts, and does what is due. */
void watch_take_tick(struct judge *judge, const struct event *event);

/* The same while an action is under way, so it only speaks. */
void watch_take_busy_tick(struct judge *judge, const struct event *event);
