#include "nodes/visit.h"

#include "base/clock.h"
#include "base/hostlist.h"
#include "base/system.h"
#include "nodes/crew.h"

enum { PLACES_MAX = 64 };

static struct muster visit_attempt(struct arena *arena, const struct crew *crew,
                                   const char *verb, const struct visit *visit,
                                   bool insistent)
{
    const struct job *job = crew->job;
    struct errand errand = {.verb = verb,
                            .seconds = crew_start_seconds(crew),
                            .work_seconds = CREW_WORK_SECONDS,
                            .insistent = insistent};
    /* Agents count back from their own start, which is yet to come. */
    const double age = clock_steady() - crew->began + errand.seconds;
    WORDS_ADD(arena, &errand.options, visit->attempt_id, "age",
              text_format(arena, "%.0f", age));
    /* Launchers differ in what they do to a word with a space or a quote in it. */
    for (size_t i = 0; !job->local && i < visit->places.count && i < PLACES_MAX; i++) {
        const char *place = visit->places.items[i];
        if (i == 0)
            WORDS_ADD(arena, &errand.options, "changed",
                      text_format(arena, "%.3f", visit->started));
        if (text_equal(command_quote(arena, place), place))
            words_add(arena, &errand.options, place);
    }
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

/* Fails if an agent's task did, or if a node did not answer. */
static int check_roll(struct arena *arena, const struct hosts *hosts,
                      const struct muster *muster, struct error *error)
{
    struct words silent = {0};
    for (size_t i = 0; i < hosts->count; i++) {
        const struct agent_report *report = muster->reports ? muster->reports[i] : NULL;
        if (report && report->trouble)
            return error_set(error, "%s: %s", hosts->items[i].name, report->trouble);
        if (!report || !report->final)
            words_add(arena, &silent, hosts->items[i].name);
    }
    if (silent.count)
        return error_set(error, "no confirmation from %s: %s",
                         hostlist_brief(arena, &silent), muster->trouble);
    return hosts->count ? 0 : error_set(error, "the job's hosts are not known");
}

static void gather(struct arena *arena, const struct hosts *hosts,
                   const struct muster *muster, struct ranks *ranks,
                   struct written_files *files)
{
    const char *here = system_hostname(arena);
    /* Two names of one machine show the same ranks twice. */
    struct index seen = {0};
    for (size_t i = 0; muster->reports && i < hosts->count; i++) {
        const struct agent_report *report = muster->reports[i];
        if (!report)
            continue;
        for (size_t r = 0; r < report->ranks.count; r++) {
            struct rank rank = report->ranks.items[r];
            const size_t before = seen.keys.count;
            rank.node = hosts->items[i].name;
            if (index_add(arena, &seen,
                          text_format(arena, "%s %zu %d", report->node.hostname, r,
                                      rank.rank)) == before)
                VEC_PUSH(arena, ranks, rank);
        }
        VEC_EACH (const struct written_file, file, &report->files) {
            VEC_PUSH(arena, files, *file);
            VEC_LAST(files)->node =
                text_equal(report->node.hostname, here) ? NULL : hosts->items[i].name;
        }
    }
}

int nodes_inspect(struct arena *arena, const struct crew *crew,
                  const struct visit *visit, struct ranks *ranks,
                  struct written_files *files, struct error *error)
{
    const struct muster muster = visit_attempt(arena, crew, "inspect", visit, false);
    gather(arena, &crew->job->hosts, &muster, ranks, files);
    return check_roll(arena, &crew->job->hosts, &muster, error);
}

void nodes_halt(struct arena *arena, const struct crew *crew, const struct visit *visit)
{
    (void)visit_attempt(arena, crew, "halt", visit, true);
}

int nodes_sweep(struct arena *arena, const struct crew *crew, const struct visit *visit,
                struct written_files *files, struct error *error)
{
    const struct job *job = crew->job;
    /* Intel's mpirun is a script, whose end leaves the job running until this sweep. */
    struct process guard;
    const bool guarded = nodes_guard(arena, crew, visit->attempt_id, &guard);
    const struct muster muster = visit_attempt(arena, crew, "sweep", visit, true);
    /* The launcher's own children are here even if no rank is. */
    if (!job->local)
        agents_sweep_here(arena, crew, visit->attempt_id);
    if (guarded) {
        process_end(&guard, 0);
        process_close(&guard);
    }
    gather(arena, &job->hosts, &muster, &(struct ranks){0}, files);
    return check_roll(arena, &job->hosts, &muster, error);
}
