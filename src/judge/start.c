#include "judge/start.h"

#include "base/units.h"
#include "judge/sentence.h"

/* The user hears this long after the command was given, though a survey that hung in
 * the same way may have taken most of that. */
static const double TELL_SECONDS = 22;
static const double TELL_SECONDS_MIN = 8;

static double waited(const struct judge *judge)
{
    return judge->now - judge->trial.started - judge->trial.watch.paused;
}

static bool is_starting(const struct judge *judge)
{
    const struct progress *progress = &judge->trial.progress;
    return !progress->rank_seen && progress->starting != STARTING_OVER &&
           !judge->terms.queues;
}

/* On one node a launcher waits for nothing but its own children, and none is left. With
 * other nodes it may be waiting for them, which can take as long as an outage lasts. */
static bool is_past_hope(const struct judge *judge)
{
    const struct trial *trial = &judge->trial;
    const enum starting starting = trial->progress.starting;
    if (!is_starting(judge) || !judge->terms.needs_rank_here ||
        starting == STARTING_WAITS || starting == STARTING_UNCLEAR)
        return false;
    const double silent = smaller(waited(judge), judge->now - trial->watch.printed_at);
    return silent >= larger(judge->terms.patience, TELL_SECONDS) ||
           (starting == STARTING_FROZEN && !judge->terms.spans_nodes &&
            trial->watch.printed_at == NEVER && waited(judge) >= TELL_SECONDS);
}

void start_tell(struct judge *judge)
{
    struct trial *trial = &judge->trial;
    struct watch *watch = &trial->watch;
    const double prepared = trial->number == 1 ? judge->terms.prepared : 0;
    const enum starting starting = trial->progress.starting;
    const bool sure = judge->terms.needs_rank_here && starting != STARTING_UNCLEAR;
    /* A job that prints may have ranks that hide, as in a container. */
    const bool likely =
        watch->printed_at == NEVER && (watch->watched || judge->terms.needs_rank_here);
    if (watch->start_told || !is_starting(judge) || is_past_hope(judge) ||
        !(sure || likely) ||
        waited(judge) < larger(TELL_SECONDS - prepared, TELL_SECONDS_MIN))
        return;
    watch->start_told = true;
    judge_order(
        judge, ACTION_SAY, "attempt %d %s after %s; %s", trial->number,
        sure ? "has failed to start so far: this host has no rank"
             : "may have failed to start: no rank can be seen",
        duration_text(judge->scratch, waited(judge)),
        starting == STARTING_WAITS
            ? "its launcher waits for a login or a job step, and is left to wait"
        : sure ? "its launcher seems to hang, and is left running for now"
               : "it is left running");
}

bool start_give_up(struct judge *judge)
{
    struct trial *trial = &judge->trial;
    if (!is_past_hope(judge))
        return false;
    struct diagnosis diagnosis = {
        .cause = CAUSE_LAUNCH,
        .advice = "See whether the launcher can start \"hostname\", and with \"strace "
                  "-f\" what it waits for."};
    words_add(judge->arena, &diagnosis.evidence,
              "its launcher hung before it had started a rank");
    trial->ruling = (struct ruling){ENDED_STUCK, waited(judge), .diagnosis = diagnosis};
    trial->worked = 0;
    sentence_carry_out(judge, false, diagnosis.evidence.items[0]);
    return true;
}
