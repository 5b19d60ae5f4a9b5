/* From the agents' reports to a survey. */
#pragma once

#include "nodes/agents.h"

/* A host without a report is unknown. */
struct survey *assemble_survey(struct arena *arena, const struct job *job,
                               const struct muster *muster);

/* Knocks at the login port of each unknown node, and marks those broken that stay
 * silent while another node answers. Returns whether there are any. */
bool assemble_find_dead(struct arena *arena, const struct job *job,
                        struct survey *survey);
