/* The agents that stay with an attempt, one on each node, and what they tell. */
#pragma once

#include "model/sight.h"
#include "nodes/agents.h"

struct observers;

/* `grace` and `heartbeat` are in seconds. None is started yet. */
struct observers *observers_create(struct arena *arena, const struct crew *crew,
                                   const char *attempt_id, double grace,
                                   double heartbeat);

/* Starts this host's, which needs no launcher. */
void observers_start_here(struct observers *observers);

/* Starts those of `hosts` through the job's launcher, in place of any earlier ones. It
 * does not wait for them. Does nothing if the job steps are spent, or if that launcher
 * would take ports that the job may need. They keep model/fence.h for `fence` seconds.
 */
void observers_start_on(struct observers *observers, struct hosts hosts, double fence);

/* Whether that launcher has failed. */
bool observers_failed(struct observers *observers);

/* Whether that launch is still running. */
bool observers_are_out(struct observers *observers);

/* Ends the other nodes' observers once none sees a rank. One that came too late to see
 * its ranks leave would stay, and the job's ssh cannot exit while that login shares its
 * connection. Returns whether it did. */
bool observers_recall_idle(struct observers *observers);

struct sighting {
    int observer; /* numbered from 0; that one is this host's */
    double time;  /* as clock_steady */
    struct sight sight;
};

struct sightings {
    VEC_FIELDS(struct sighting);
};

/* All that has come since the last call, in order. It lasts until the next one. */
struct sightings observers_take(struct observers *observers);

/* Ends them all within a fraction of a second. What they told can still be taken. */
void observers_stop(struct observers *observers);
