/* Looks up many of the job's hosts at once, and may knock at a port of each. */
#pragma once

#include <stdint.h>

#include "base/words.h"

enum knock_answer {
    KNOCK_UNKNOWN, /* no address, or no time left */
    KNOCK_ACCEPTED,
    KNOCK_REFUSED,
    KNOCK_SILENT, /* two connections were neither accepted nor refused */
};

struct knock {
    uint32_t address; /* 0 if the name has none */
    enum knock_answer answer;
};

/* One result for each name, within a few seconds. Port 0 only looks them up. Nothing
 * is sent over a connection. */
const struct knock *knock_all(struct arena *arena, const struct words *names, int port);
