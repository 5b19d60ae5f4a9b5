#include "loop/looks.h"

#include "base/system.h"
#include "judge/stacks.h"
#include "nodes/knock.h"
#include "plan/fallback.h"
#include "survey/surveyor.h"

static const double PATIENCE = 4;

/* Agents that share busy nodes with spinning ranks may just need longer. */
static bool deserves_patience(const struct survey *last, double deadline)
{
    VEC_EACH (const struct node, node, &last->nodes)
        if (node->state == CHECK_BROKEN)
            return false;
    return last->seconds >= deadline / 2;
}

static const struct job *job_on(struct arena *arena, const struct job *job,
                                struct hosts hosts)
{
    struct job *part = arena_copy(arena, job, 1, sizeof *job);
    part->hosts = hosts;
    return part;
}

/* A node may refuse logins on one network, and work on. */
static bool are_dark(struct arena *arena, const struct job *job,
                     const struct survey *before, const struct survey *now)
{
    struct words addresses = {0};
    for (size_t i = 0; i < now->nodes.count && i < before->nodes.count; i++)
        if (now->nodes.items[i].state == CHECK_BROKEN)
            VEC_EACH (const struct interface, interface,
                      &before->nodes.items[i].interfaces)
                if (interface->kind != LINK_BRIDGE)
                    words_add(arena, &addresses,
                              address_text(arena, interface->address.address));
    const struct knock *knocks = knock_all(arena, &addresses, job->login_port);
    for (size_t i = 0; i < addresses.count; i++)
        if (knocks[i].answer != KNOCK_SILENT)
            return false;
    return addresses.count > 0;
}

static struct retest test_pair(const struct launch *launch, struct crew *crew,
                               const char *const pair[2])
{
    struct arena *arena = launch->arena;
    struct plan_request request = launch->request;
    struct hosts hosts = {0};
    VEC_EACH (const struct host, host, &request.job->hosts)
        if (text_equal(host->name, pair[0]) || text_equal(host->name, pair[1]))
            VEC_PUSH(arena, &hosts, *host);
    if (hosts.count != 2 || launch->replaying)
        return (struct retest){.shm_free = BYTES_UNKNOWN};
    request.job = crew->job = job_on(arena, request.job, hosts);
    request.survey = surveyor_survey(arena, crew, SURVEY_PRIVATE);
    return plan_retest(arena, VEC_LAST(&launch->attempts)->plan,
                       plan_make(arena, &request));
}

struct retest looks_test(struct launch *launch, struct running *running,
                         const char *const pair[2], struct atlas *atlas)
{
    struct arena *arena = launch->arena;
    const struct plan *used = VEC_LAST(&launch->attempts)->plan;
    struct crew crew = launch->crew;
    if (deserves_patience(launch->request.survey, crew.deadline))
        crew.deadline *= PATIENCE;
    if (pair[0])
        return test_pair(launch, &crew, pair);
    const struct survey *survey = launch->replaying
                                      ? launch->request.survey
                                      : surveyor_survey(arena, &crew, SURVEY_FRESH);
    /* One that the job's end cut short shows nothing. */
    if (agents_unwanted(&crew))
        return (struct retest){.shm_free = BYTES_UNKNOWN};
    launch->request.survey = survey;
    const struct plan *fresh = plan_make(arena, &launch->request);
    struct retest result = plan_retest(arena, used, fresh);
    result.dark = result.lost && running->alive && !launch->replaying &&
                  are_dark(arena, crew.job, used->survey, survey);
    if (running->alive)
        atlas_add(arena, atlas, fresh);
    return result;
}

static struct visit visit_of(const struct launch *launch, const struct running *running)
{
    return (struct visit){VEC_LAST(&launch->attempts)->id,
                          ledger_places(launch->arena, running->ledger),
                          ledger_started(running->ledger)};
}

struct whereabouts looks_inspect(const struct launch *launch, struct running *running)
{
    struct arena *arena = launch->arena;
    const struct job *job = launch->request.job;
    const struct survey *survey = launch->request.survey;
    struct hosts reachable = {0};
    for (size_t i = 0; i < job->hosts.count; i++)
        if (i >= survey->nodes.count || survey->nodes.items[i].state != CHECK_BROKEN)
            VEC_PUSH(arena, &reachable, job->hosts.items[i]);
    struct crew crew = launch->crew;
    crew.job = job_on(arena, job, reachable);

    const struct visit visit = visit_of(launch, running);
    struct ranks ranks = {0};
    struct written_files files = {0};
    struct error error;
    const char *doubt = nodes_inspect(arena, &crew, &visit, &ranks, &files, &error) < 0
                            ? text_copy(arena, error.text)
                            : NULL;
    if (!doubt && job->calls_spawn && job->has_spare_hosts)
        doubt = "it may have spawned ranks on other hosts";
    ledger_note(running->ledger, &files);
    return stacks_merge(arena, &ranks, job->ranks, doubt);
}

void looks_halt(const struct launch *launch, const struct running *running)
{
    struct visit visit = visit_of(launch, running);
    visit.places.count = 0;
    nodes_halt(launch->arena, &launch->crew, &visit);
}

struct deed looks_sweep(const struct launch *launch, const struct running *running)
{
    const struct visit visit = visit_of(launch, running);
    struct written_files files = {0};
    struct error error;
    const int result =
        nodes_sweep(launch->arena, &launch->crew, &visit, &files, &error);
    ledger_note(running->ledger, &files);
    return (struct deed){.trouble =
                             result < 0 ? text_copy(launch->arena, error.text) : NULL};
}

struct hosts looks_other_hosts(const struct launch *launch)
{
    const struct hosts *all = &launch->request.job->hosts;
    const struct survey *survey = VEC_LAST(&launch->attempts)->plan->survey;
    const char *here = system_hostname(launch->arena);
    struct hosts others = {0};
    for (size_t i = 0; i < all->count; i++)
        if (i >= survey->nodes.count ||
            !text_equal(survey->nodes.items[i].hostname, here))
            VEC_PUSH(launch->arena, &others, all->items[i]);
    /* Containers on different machines may all have one name. */
    return others.count + 1 < all->count ? *all : others;
}
