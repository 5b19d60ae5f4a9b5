/* The files named by watch.logs, for programs that redirect their own output. */
#pragma once

#include "run/listener.h"

struct logs;

/* Before an attempt starts: what they hold by now is not its doing. */
struct logs *logs_open(struct arena *arena, const struct words *patterns);

/* Whether one of them has grown since the last call. Once they rest, it reads them. */
bool logs_poll(struct logs *logs, struct listener *listener);

/* Gives the listener the end of what each has gained since it was last read. */
void logs_read(struct logs *logs, struct listener *listener);

/* Their paths at present. */
struct words logs_find(struct arena *arena, const struct words *patterns);
