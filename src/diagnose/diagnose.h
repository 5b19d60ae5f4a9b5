/* Rules, matching output against them, and the verdict. */
#pragma once

#include "base/error.h"
#include "model/diagnosis.h"

struct rules;
struct matcher;

/* Reads every *.ini in each directory; a later rule replaces one of the same name. A
 * bad file or rule is left out, with a line in `warnings`. The first directory is the
 * shipped one: to start quickly, its patterns are not checked until they are used. */
struct rules *rules_load(struct arena *arena, const struct words *directories,
                         struct words *warnings);

enum matcher_stream { MATCHER_OUTPUT, MATCHER_ERRORS, MATCHER_LOGS, MATCHER_STREAMS };

/* Its memory is bounded, whatever it is fed. One thread at a time may use it, and it
 * allocates from `arena` as it is fed. */
struct matcher *matcher_create(struct arena *arena, const struct rules *rules);

/* Takes bytes in pieces of any size. */
void matcher_feed(struct matcher *matcher, int stream, const char *bytes, size_t size);

/* How many lines so far give reason to look at a job that is still running. */
struct alarms {
    unsigned long fatal;      /* errors after which an MPI does not recover */
    unsigned long exceptions; /* tracebacks */
};

struct alarms matcher_alarms(const struct matcher *matcher);

/* The verdict on all that was fed, unfinished lines included. With nothing that shows
 * a failure the cause is CAUSE_NONE. Feeding may go on afterwards. */
struct diagnosis matcher_diagnose(struct arena *arena, struct matcher *matcher);
