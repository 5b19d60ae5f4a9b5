/* Work in a thread of its own, for calls that a dead file server could hold for ever.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

struct background;

/* `arena` and `context` must stay until the work is done, which may be never. Returns
 * NULL if no thread can be had. */
struct background *background_start(struct arena *arena, void (*work)(void *),
                                    void *context);

/* Whether it is done, after at most `timeout` seconds. False for NULL. */
bool background_wait(struct background *background, double timeout);
