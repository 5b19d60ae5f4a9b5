#include "agent/posix/starting.h"

#include <string.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

static const char logins[] = "ssh rsh srun blaunch qrsh pbsdsh kubectl";

/* The launcher may be a script under any name, so it is known by having no parent among
 * the members. Its own parts on this host are known by name. */
static enum starting sign_of(const struct members *members, const struct member *member)
{
    VEC_EACH (const struct member, parent, members) {
        if (parent->id != member->parent)
            continue;
        if (word_among(member->name, logins) || word_among(parent->name, logins))
            return STARTING_WAITS;
        return member_is_launcher(member) ? STARTING_BUSY : STARTING_UNCLEAR;
    }
    return STARTING_BUSY;
}

/* As a rank that /proc hides, or one that runs as another user. */
static bool has_unknown_child(struct arena *arena, const struct members *members,
                              const char *thread)
{
    const struct process_ids children = member_children(arena, thread);
    VEC_EACH (const long, id, &children) {
        bool known = member_is_zombie(arena, *id);
        VEC_EACH (const struct member, member, members)
            known |= member->id == *id;
        if (!known)
            return true;
    }
    return false;
}

enum starting starting_look(struct arena *arena, struct vigil *vigil,
                            const struct members *members, double grace)
{
    struct buffer turns = {0};
    bool unclear = members->doubt != NULL;
    bool waits = false;
    bool asleep = true;
    VEC_EACH (const struct member, member, members) {
        unclear |= sign_of(members, member) == STARTING_UNCLEAR;
        waits |= sign_of(members, member) == STARTING_WAITS;
        const struct words threads =
            file_glob(arena, text_format(arena, "/proc/%ld/task/*", member->id));
        WORDS_EACH (thread, &threads) {
            unclear |= has_unknown_child(arena, members, thread);
            const char *status =
                file_value(arena, text_format(arena, "%s/status", thread));
            const char *counts =
                status ? strstr(status, "\nvoluntary_ctxt_switches") : NULL;
            /* A thread that waits for a disk or a file server is in another state. */
            asleep &= counts && strstr(status, "\nState:\tS");
            buffer_format(arena, &turns, "%s%s", thread, counts ? counts : "");
        }
    }
    const uint64_t digest = text_hash(turns.items, turns.count);
    if (digest != vigil->turns || !asleep || unclear || waits)
        *vigil = (struct vigil){digest, clock_steady()};
    if (!turns.count)
        return STARTING_OVER;
    if (unclear || waits)
        return unclear ? STARTING_UNCLEAR : STARTING_WAITS;
    return clock_steady() - vigil->since >= grace ? STARTING_FROZEN : STARTING_BUSY;
}
