#include "nodes/crew.h"

#include "base/files.h"
#include "base/net.h"
#include "store/store.h"

enum { SMALL_JOB = 8 };

/* Launchers start their daemons as a tree: a quarter more for each doubling. */
double crew_start_seconds(const struct crew *crew)
{
    double seconds = crew->deadline;
    for (size_t hosts = SMALL_JOB; hosts < crew->job->hosts.count; hosts *= 2)
        seconds += crew->deadline / 4;
    return seconds;
}

/* The file whose length counts the allocation's launches; NULL where they are free. */
static const char *steps_path(struct arena *arena, const struct job *job)
{
    const bool steps = !job->local && (job->launcher == LAUNCHER_SRUN ||
                                       text_equal(job->allocation.scheduler, "slurm"));
    const char *stem = steps ? store_stem(arena, job, "steps") : NULL;
    return stem ? text_format(arena, "%s.steps", stem) : NULL;
}

/* Whether fewer than `most` launches have been spent. */
static bool within(struct arena *arena, const struct job *job, int most)
{
    const char *path = steps_path(arena, job);
    return !path || file_facts(path).size < most;
}

bool crew_may_launch(struct arena *arena, const struct crew *crew)
{
    return within(arena, crew->job, crew->budget);
}

bool crew_must_save(struct arena *arena, const struct crew *crew)
{
    return !within(arena, crew->job, crew->budget / 2);
}

void crew_count_launch(struct arena *arena, const struct crew *crew)
{
    const char *path = steps_path(arena, crew->job);
    if (path)
        (void)file_append(path, "\n", 1, NULL);
}

struct muster crew_dispatch(struct arena *arena, const struct crew *crew,
                            const struct errand *errand)
{
    if (!errand->insistent && agents_unwanted(crew))
        return (struct muster){.trouble = "it was interrupted"};
    if (!errand->insistent && !crew_may_launch(arena, crew))
        return (struct muster){
            .trouble = text_format(arena,
                                   "this allocation has used its %d job steps for "
                                   "surveys (survey.budget)",
                                   crew->budget)};
    const struct muster muster = agents_run(arena, crew, errand);
    for (size_t i = 0; i < muster.teams.count; i++)
        crew_count_launch(arena, crew);
    return muster;
}

bool crew_is_pinned(const struct job *job)
{
    return !job->local && job->control_network.value.count;
}

bool crew_pin_matches_nothing(struct arena *arena, const struct job *job)
{
    if (!crew_is_pinned(job))
        return false;
    const struct net_addresses own = net_local_addresses(arena);
    WORDS_EACH (item, &job->control_network.value) {
        struct subnet subnet;
        const bool is_subnet = subnet_parse(item, &subnet);
        VEC_EACH (const struct net_address, local, &own)
            if (is_subnet ? subnet_contains(subnet, local->address.address)
                          : text_glob(item, local->interface))
                return false;
    }
    return true;
}
