#include "nodes/visit.h"

#include <assert.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "nodes/crew.h"

static struct muster visit_attempt(struct arena *arena, const struct crew *crew,
                                   const char *verb, const char *attempt_id,
                                   bool insistent)
{
    const struct job *job = crew->job;
    struct errand errand = {.verb = verb,
                            .seconds = crew_start_seconds(crew),
                            .work_seconds = CREW_WORK_SECONDS,
                            .insistent = insistent};
    /* Agents count back from their own start, which is yet to come. */
    const double age = clock_steady() - crew->began + errand.seconds;
    WORDS_ADD(arena, &errand.options, attempt_id, text_format(arena, "%.0f", age));
    /* These agents say nothing until they have finished. A sweep is worth a longer
     * wait than a survey, as no retry can start without it. */
    errand.seconds += errand.work_seconds + (insistent ? crew->deadline : 0);
    errand.unpinned = crew->unpinned || crew_pin_matches_nothing(arena, job);
    const struct muster muster = crew_dispatch(arena, crew, &errand);
    if (muster.finished == job->hosts.count || !crew_is_pinned(job) || errand.unpinned)
        return muster;
    errand.unpinned = true;
    const struct muster again = crew_dispatch(arena, crew, &errand);
    return again.finished > muster.finished ? again : muster;
}

/* Fails if an agent's task did. */
static int first_trouble(const struct hosts *hosts, const struct muster *muster,
                         struct error *error)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (muster->reports[i] && muster->reports[i]->trouble)
            return error_set(error, "%s: %s", hosts->items[i].name,
                             muster->reports[i]->trouble);
    return 0;
}

int nodes_inspect(struct arena *arena, const struct crew *crew, const char *attempt_id,
                  struct ranks *ranks, struct error *error)
{
    const struct hosts *hosts = &crew->job->hosts;
    const struct muster muster =
        visit_attempt(arena, crew, "inspect", attempt_id, false);
    if (!muster.finished)
        return error_set(error, "%s", muster.trouble ? muster.trouble : "no hosts");
    /* Two names of one machine show the same ranks twice. */
    struct index seen = {0};
    for (size_t i = 0; i < hosts->count; i++) {
        const struct agent_report *report = muster.reports[i];
        for (size_t r = 0; report && r < report->ranks.count; r++) {
            struct rank rank = report->ranks.items[r];
            const size_t before = seen.keys.count;
            rank.node = hosts->items[i].name;
            if (index_add(arena, &seen,
                          text_format(arena, "%s %zu %d", report->node.hostname, r,
                                      rank.rank)) == before)
                VEC_PUSH(arena, ranks, rank);
        }
    }
    return ranks->count ? 0 : first_trouble(hosts, &muster, error);
}

int nodes_sweep(struct arena *arena, const struct crew *crew, const char *attempt_id,
                struct error *error)
{
    const struct job *job = crew->job;
    /* Intel's mpirun is a script, whose end leaves the job running until this sweep. */
    struct process guard;
    const bool guarded = nodes_guard(arena, crew, attempt_id, &guard);
    const struct muster muster = visit_attempt(arena, crew, "sweep", attempt_id, true);
    /* The launcher's own children are here even if no rank is. */
    if (!job->local)
        agents_sweep_here(arena, crew, attempt_id);
    if (guarded) {
        process_end(&guard, 0);
        process_close(&guard);
    }

    assert(muster.reports); /* an insistent errand is always run */
    if (first_trouble(&job->hosts, &muster, error) < 0)
        return -1;
    struct words silent = {0};
    for (size_t i = 0; i < job->hosts.count; i++) {
        const struct agent_report *report = muster.reports[i];
        if (!report || !report->final)
            words_add(arena, &silent, job->hosts.items[i].name);
    }
    if (silent.count)
        return error_set(error, "no confirmation from %s: %s",
                         hostlist_brief(arena, &silent), muster.trouble);
    return job->hosts.count ? 0 : error_set(error, "the job's hosts are not known");
}
