/* How long a job that is in a plight is given. */
#pragma once

#include "judge/state.h"

/* Diagnoses it and sets the spell's deadline, or first asks for the prospect. */
void sentence_pass(struct judge *judge, struct plight plight);
void sentence_take_prospect(struct judge *judge, const struct prospect *prospect);

/* With `relaunch`, another attempt is meant to follow. */
void sentence_carry_out(struct judge *judge, bool relaunch, const char *reason);
