/* How long a job has been still, and the end of that spell. */
#pragma once

#include "judge/state.h"

/* When the job was last known to move, or unable to. */
double spell_still_since(const struct trial *trial);

/* The same, or when it last printed. */
double spell_quiet_since(const struct trial *trial);

/* Whether a fatal error has come that the ranks have not outlived. */
bool spell_fatal_stands(const struct judge *judge);

/* Whether the job has been quiet for long enough to report a stall. */
bool spell_stall_is_due(const struct judge *judge);

/* Closes the spell if the ranks have moved since it opened. Returns whether they do or
 * did. */
bool spell_ranks_move(struct judge *judge, const struct outlook *outlook);

/* Drops all that was found in it, and any round that is under way. */
void spell_close(struct judge *judge, const char *reason);
