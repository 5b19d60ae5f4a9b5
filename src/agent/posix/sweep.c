/* Ends what is left of an attempt on this node. */
#include <signal.h>

#include "agent/posix/members.h"
#include "agent/ranks.h"
#include "base/clock.h"

static const double KILL_SECONDS = 5;
static const double HALT_SECONDS = 0.4;
static const double PAUSE_SECONDS = 0.02;

/* Sends each member a signal, unless `number` is 0. Returns how many may be left or
 * -1, and unless that is 0 says why in `error`. */
static int visit(struct attempt_mark mark, int number, struct error *error)
{
    struct arena *arena = arena_create();
    struct members members = {0};
    const int found = members_find(arena, mark, NULL, &members, error);
    if (members.doubt)
        error_set(error, "%s", members.doubt);
    VEC_EACH (const struct member, member, &members) {
        if (number)
            member_signal(arena, member, number);
        if (number == SIGTERM)
            member_signal(arena, member, SIGCONT);
        error_set(error, "process %ld (%s, state %c) survives SIGKILL; %zu left in all",
                  member->id, member->name, member->state, members.count);
    }
    arena_destroy(arena);
    return found < 0 ? -1 : (int)members.count + (members.doubt != NULL);
}

int ranks_sweep(struct attempt_mark mark, double patience, struct error *error)
{
    const double start = clock_steady();
    int left = visit(mark, SIGTERM, error);
    int kills = 0;
    /* One look can miss a process that is forking or executing, so two must agree. */
    for (int empty_looks = left == 0; left >= 0 && empty_looks < 2;) {
        const double spent = clock_steady() - start;
        if (left > 0 && kills > 1 && spent > patience + KILL_SECONDS)
            return -1;
        clock_pause(PAUSE_SECONDS);
        kills += spent >= patience;
        left = visit(mark, kills ? SIGKILL : 0, error);
        empty_looks = left == 0 ? empty_looks + 1 : 0;
    }
    return left;
}

/* A launcher that loses a rank signals the others, so each node first stops its own and
 * gives the other nodes time to do the same. */
void ranks_halt(struct attempt_mark mark)
{
    struct arena *arena = arena_create();
    struct members members = {0};
    (void)members_find(arena, mark, NULL, &members, NULL);
    for (int number = SIGSTOP; number; number = number == SIGSTOP ? SIGKILL : 0) {
        VEC_EACH (const struct member, member, &members)
            if (!member_is_launcher(member))
                member_signal(arena, member, number);
        clock_pause(number == SIGSTOP ? HALT_SECONDS : 0);
    }
    arena_destroy(arena);
}
