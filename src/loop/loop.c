#include "loop/loop.h"

#include "base/clock.h"
#include "base/say.h"
#include "base/signals.h"
#include "base/units.h"
#include "job/program.h"
#include "loop/perform.h"
#include "loop/status.h"
#include "plan/faults.h"
#include "store/desk.h"

/* All observers together send about this many heartbeats a second at the most. */
static const double HEARTBEATS_PER_SECOND = 250;

static struct terms terms_of(const struct launch *launch, const struct plan *plan)
{
    const struct profile *profile = launch->request.profile;
    const struct job *job = launch->request.job;
    const double wanted = profile->grace.value > 4 ? profile->grace.value / 2 : 2;
    const double bearable = (double)job->hosts.count / HEARTBEATS_PER_SECOND;
    return (struct terms){
        .grace = profile->grace.value,
        .patience = profile->patience.value,
        .stall = profile->stall.value,
        .on_stall = profile->on_stall.value,
        .attempts = profile->attempts.value,
        .window = profile->window.value,
        .restartable = profile->restartable.value,
        .prepares = profile->prepare.value.count > 0,
        .resumes = launch->shelf != NULL,
        .observing = launch->observing,
        .needs_cure = launch->observing && (plan->obstacle || plan_cure(plan)),
        .heartbeat = wanted > bearable ? wanted : bearable,
        .spans_nodes = job_spans_nodes(job),
        .program_is_mpi = job->program == PROGRAM_MPI,
        .uses_hydra = job_uses_hydra(job),
        .hides_loss = job->launcher == LAUNCHER_PRRTE && !job->local,
        .queues = job->launcher == LAUNCHER_SRUN,
        .needs_rank_here = job->local || (job->program == PROGRAM_MPI &&
                                          job_has_rank_here(launch->arena, job)),
        .prepared = (int)(clock_steady() - launch->crew.began),
        .refusal = launch->observing ? NULL : plan->refusal};
}

/* `time` is as clock_steady. A journal keeps times to the millisecond, and must replay
 * to the same actions. */
static void deliver(struct loop *loop, struct event event, double time)
{
    struct launch *launch = loop->launch;
    struct arena *scratch = arena_create();
    event.time = (double)(long long)((time - loop->began) * 1000) / 1000;
    event.time = loop->latest = event.time > loop->latest ? event.time : loop->latest;
    event.interruption = signals_interruption();
    journal_event(&loop->journal, &event);
    const struct actions actions = judge_take(loop->judge, scratch, &event);
    if (launch->attempts.count)
        VEC_LAST(&launch->attempts)->ruling = *judge_ruling(loop->judge);
    VEC_EACH (const struct action, action, &actions) {
        journal_action(&loop->journal, action);
        perform(loop, action);
    }
    arena_destroy(scratch);
}

static void deliver_sightings(struct loop *loop)
{
    struct launch *launch = loop->launch;
    struct running *running = &loop->running;
    const struct sightings sightings =
        running->observers ? observers_take(running->observers) : (struct sightings){0};
    if (sightings.count && !running->roster.records.count)
        atlas_add(launch->arena, &loop->atlas, VEC_LAST(&launch->attempts)->plan);
    VEC_EACH (const struct sighting, sighting, &sightings) {
        const struct news news = atlas_news(&loop->atlas, sighting);
        VEC_EACH (struct written_file, file, &sighting->sight.files)
            file->node = sighting->observer ? news.node : NULL;
        if (running->ledger)
            ledger_note(running->ledger, &sighting->sight.files);
        if (news.link.peer && news.link.seconds >= loop->terms.grace / 2)
            faults_add_link(
                launch->arena, &launch->dead_links,
                (struct faulty_link){news.link.network, {news.node, news.link.peer}});
        roster_note(launch->arena, &running->roster, news.node, &sighting->sight,
                    sighting->time);
        atlas_name_flows(&loop->atlas, &sighting->sight.vitals);
        chart_take(launch->arena, &VEC_LAST(&launch->attempts)->chart, news.node,
                   &sighting->sight.vitals);
        running->ranks_seen |= news.ranks > 0;
        running->mpi_seen |= news.mpi;
        deliver(loop, (struct event){EVENT_NEWS, .news = news}, sighting->time);
    }
}

static void deliver_tick(struct loop *loop, bool frozen)
{
    struct tick tick = running_tick(&loop->running, &loop->terms);
    tick.held |= frozen;
    tick.last = !loop->running.alive;
    deliver_sightings(loop);
    /* Observers that left before any rank was seen cannot say which nodes are idle. */
    if (loop->running.alive && observers_recall_idle(loop->running.observers) &&
        !loop->running.ranks_seen)
        loop->running.roster = (struct roster){0};
    loop->ticked = clock_steady();
    deliver(loop, (struct event){EVENT_TICK, .tick = tick}, loop->ticked);
}

/* A close look must wait until no other agents are at work. The judge hears nothing
 * meanwhile, so that it asks for none. */
static void attend_desk(struct loop *loop, bool idle)
{
    struct launch *launch = loop->launch;
    if (!loop->desk && clock_steady() - loop->began >= 1)
        loop->desk = desk_open(launch->arena);
    const enum question question =
        loop->desk ? desk_question(loop->desk) : QUESTION_NONE;
    if (question == QUESTION_NONE || (question == QUESTION_STACKS && !idle))
        return;
    struct arena *scratch = arena_create();
    const char *stacks = NULL;
    if (question == QUESTION_STACKS && !launch->observing) {
        struct launch unheard = *launch;
        unheard.crew.wanted = NULL;
        const struct whereabouts ranks = looks_inspect(&unheard, &loop->running);
        stacks = ranks.doubt && !ranks.found ? ranks.doubt : ranks.text;
    }
    desk_answer(loop->desk, status_of(scratch, launch, &loop->running,
                                      loop->terms.heartbeat, stacks));
    arena_destroy(scratch);
}

static void tell_why_slow(struct loop *loop)
{
    const struct launch *launch = loop->launch;
    if (!launch->attempts.count)
        return;
    struct attempt *attempt = VEC_LAST(&launch->attempts);
    attempt->drag = chart_verdict(launch->arena, &attempt->chart, attempt->seconds);
    if (attempt->drag.kind && loop->status.code == 0)
        say("the job lost about %s of its %s, as %s; %s",
            duration_text(launch->arena, attempt->drag.seconds),
            duration_text(launch->arena, attempt->seconds), attempt->drag.fact,
            attempt->drag.cure);
}

/* Agents call this while they work beside the job, so that time goes on for the judge.
 * It asks for nothing that has an answer while it waits for one. */
static bool keep_time(void *context)
{
    struct loop *loop = context;
    if (!loop->running.alive)
        return true;
    if (process_wait(&loop->running.launcher, 0))
        return false;
    if (clock_steady() - loop->ticked >= 1) {
        deliver_tick(loop, false);
        attend_desk(loop, false);
    }
    return true;
}

/* The judge hears of all that has happened to the job before it gets an answer. If the
 * launcher has ended meanwhile, that takes the answer's place. */
static void turn(struct loop *loop)
{
    struct running *running = &loop->running;
    if (running->alive && !loop->answered)
        attend_desk(loop, true);
    const bool frozen = !loop->answered && !loop->hurried && running_wait(running);
    const bool fresh = loop->answered && loop->answer.kind == EVENT_STARTED;
    if (!fresh && running->alive && process_wait(&running->launcher, 0))
        perform_ending(loop);
    const bool answered = loop->answered;
    const struct event pending = loop->answer;
    loop->answered = false;
    loop->hurried = answered && !fresh;
    if (!fresh && (running->alive || pending.kind == EVENT_ENDED))
        deliver_tick(loop, frozen);
    if (answered)
        deliver(loop, pending,
                fresh && running->alive ? running->started : clock_steady());
}

int loop_run(struct launch *launch, const struct plan *plan, struct exit_status *status,
             struct error *error)
{
    if (launch->recipe.resume && !launch->observing)
        launch->shelf = shelf_open(launch->arena, launch->recipe.folder,
                                   &launch->recipe.checkpoints);
    struct loop loop = {.launch = launch,
                        .terms = terms_of(launch, plan),
                        .began = clock_steady(),
                        .judge = judge_create(launch->arena),
                        .journal = journal_open(launch->journal),
                        .input = input_create(!launch->request.job->leaves_input),
                        .next = {.request = launch->request, .plan = plan},
                        .first_cures = launch->request.fallbacks};
    launch->crew.wanted = keep_time;
    launch->crew.context = &loop;
    deliver(&loop, (struct event){EVENT_BEGIN, .terms = loop.terms}, loop.began);
    while (!loop.finished)
        turn(&loop);
    tell_why_slow(&loop);
    launch->crew.wanted = NULL;
    launch->crew.context = NULL;
    *status = loop.status;
    return loop.trouble && !launch->attempts.count
               ? error_set(error, "%s", loop.trouble)
               : 0;
}
