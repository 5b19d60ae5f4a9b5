/* The job's stdout, which must end up holding the output of one attempt only. It is
 * data unless it leads to a terminal, to nowhere, or where stderr does. */
#pragma once

#include "model/event.h"
#include "run/relay.h"

struct output_mark {
    bool is_data;
    long long length; /* of the file that it is; -1 for a pipe */
};

/* Before an attempt starts. */
struct output_mark output_mark(void);

enum output_fate output_fate(struct output_mark mark, const struct relay *relay);

/* Moves what a restorable file has gained into `folder`, beside it if possible, and
 * sets `kept` to the path there. After a failure the file is as it was. */
int output_put_back(struct arena *arena, struct output_mark mark, const char *folder,
                    const char **kept, struct error *error);
