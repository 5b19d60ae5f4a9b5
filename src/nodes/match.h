/* Which agent ran on which of the job's hosts. */
#pragma once

#include "model/agent_report.h"
#include "model/job.h"

/* For each host, its agent's report or NULL. A host is known by its name, else by its
 * short name, its address, and last its rank. Two names of one machine share a report
 * if the launcher started one agent for both. */
const struct agent_report **match_reports(struct arena *arena,
                                          const struct hosts *hosts,
                                          const struct agent_reports *reports);
