/* What an attempt has done to files, and setting aside those that it created. */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "model/job.h"
#include "model/written.h"

struct ledger;

/* Just before the attempt starts. Lists its places meanwhile, without holding it up. */
struct ledger *ledger_open(struct arena *owner, const struct job *job);

/* When that was, as clock_wall; and the places, as absolute paths. */
double ledger_started(const struct ledger *ledger);
struct words ledger_places(struct arena *arena, const struct ledger *ledger);

/* As places_pipe. */
const char *ledger_pipe(const struct ledger *ledger);

/* Takes what nodes have told. A file's `node` is NULL if it is this host. */
void ledger_note(struct ledger *ledger, const struct written_files *files);

struct review {
    const char *mark;  /* the entry in the environment of the attempt's processes */
    struct words ours; /* files and folders that mpiwarden writes */
    struct words logs; /* files that the user has named as the job's */
    /* Its ranks were seen to run, so places that it only leads to are searched too. */
    bool widely;
    struct words environment; /* in which to look for more of them */
};

/* Fills in the prospect's files, within seconds. */
void ledger_review(struct arena *arena, struct ledger *ledger,
                   const struct review *review, struct prospect *prospect);

/* Moves each file that the last review found created into `folder` beside it, and lists
 * the new paths. After a failure they are all where they were. */
int ledger_set_aside(struct arena *arena, const struct ledger *ledger,
                     const char *folder, struct words *kept, struct error *error);
