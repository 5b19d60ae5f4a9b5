/* An attempt's processes, as /proc shows them. */
#pragma once

#include "agent/ranks.h"
#include "base/index.h"

struct member {
    long id;
    long parent;
    const char *name; /* the first 15 bytes of its program's name */
    char state;       /* R, S, T and so on, as in proc(5) */
    long long born;   /* with `id`, tells it from a later process of that number */
    long long ticks;  /* of processor time */
    struct words environment;
};

struct members {
    VEC_FIELDS(struct member);
    const char *doubt; /* a sentence about a process that may be one too; or NULL */
    VEC(struct member) unmarked; /* young processes of the user with no id at all */
    struct index strangers;      /* folders of those too old to become one by an exec */
};

/* Fails if the id is empty or /proc does not show this process. It passes over
 * `strangers`, which is NULL or comes from an earlier call. */
int members_find(struct arena *arena, struct attempt_mark mark,
                 const struct index *strangers, struct members *members,
                 struct error *error);

/* Reads all but the environment of a process or a thread, given its folder in /proc. */
bool member_read(struct arena *arena, const char *folder, struct member *member);

/* The same for a member as it is now. False if it has ended. */
bool member_reread(struct arena *arena, const struct member *member,
                   struct member *now);

struct process_ids {
    VEC_FIELDS(long);
};

/* The children of one thread, given its folder in /proc. Hidden ones are listed too. */
struct process_ids member_children(struct arena *arena, const char *thread);

/* False for a process that /proc hides. */
bool member_is_zombie(struct arena *arena, long id);

/* The process that traces it, or 0. */
long member_tracer(struct arena *arena, long id);

/* Whether it is stopped or held by a debugger. An agent that reads its stack is none.
 */
bool member_is_held(struct arena *arena, const struct member *member);

/* Whether it is a launcher or one of its daemons. */
bool member_is_launcher(const struct member *member);

/* Does nothing if it has ended, even if its number is in use again. */
void member_signal(struct arena *arena, const struct member *member, int number);
