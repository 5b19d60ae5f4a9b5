#include "judge/spell.h"

double spell_still_since(const struct trial *trial)
{
    return larger(trial->progress.moved, trial->watch.held_at);
}

double spell_quiet_since(const struct trial *trial)
{
    return larger(spell_still_since(trial), trial->watch.printed_at);
}

bool spell_fatal_stands(const struct judge *judge)
{
    return judge->trial.watch.fatal_at >=
           judge->trial.progress.moved - judge->terms.grace;
}

bool spell_stall_is_due(const struct judge *judge)
{
    return judge->terms.stall > 0 && judge->now - spell_quiet_since(&judge->trial) >=
                                         judge->trial.watch.stall_limit;
}

/* The fault is over, so later launches must not go by what was found of it. */
void spell_close(struct judge *judge, const char *reason)
{
    struct trial *trial = &judge->trial;
    const struct spell *spell = &trial->watch.spell;
    if (spell->plight.kind != PLIGHT_NONE || judge->awaiting != AWAIT_NOTHING)
        judge_order(judge, ACTION_SPARE, "%s", reason);
    if (spell->told)
        judge_order(judge, ACTION_SAY,
                    "attempt %d is no longer held to be blocked, as %s", trial->number,
                    reason);
    if (trial->fault_cached)
        judge_order(judge, ACTION_FORGET, "%s", reason);
    trial->fault_cached = false;
    trial->watch.recovered_at = judge->now;
    trial->watch.spell = (struct spell){0};
    trial->ruling.diagnosis = (struct diagnosis){0};
    judge->awaiting = AWAIT_NOTHING;
}

bool spell_ranks_move(struct judge *judge, const struct outlook *outlook)
{
    struct trial *trial = &judge->trial;
    struct watch *watch = &trial->watch;
    if (outlook->held)
        watch->held_at = judge->now;
    const bool held =
        watch->held_at >= (watch->spell.open ? watch->spell.opened : judge->now);
    const bool moves = outlook->moving || (watch->spell.open &&
                                           trial->progress.moved > watch->spell.opened);
    if (watch->spell.open && (moves || held))
        spell_close(judge, moves ? "its ranks move data"
                                 : "it is stopped, or its output is not being read");
    return moves || held;
}
