/* Passes a launcher's output on at once, and then to a listener. */
#pragma once

#include "base/process.h"
#include "run/listener.h"

struct relay;

/* Sets `output` and `errors`. Two streams that lead to one place share a pipe, which
 * keeps their order. */
void relay_plumb(struct process_options *options);

/* Takes over the launcher's output pipes and the listener. Both last as long as
 * `owner`, or longer if a reader holds up a thread. Returns NULL if no thread can be
 * had. */
struct relay *relay_start(struct arena *owner, struct process *launcher,
                          struct listener *listener);

struct relay_state {
    unsigned long pieces;   /* that have been passed on, to either stream */
    long long output_bytes; /* that have reached stdout */
    bool writing;           /* a piece is on its way */
    bool lossy; /* a write failed while there was a reader, as on a full disk */
};

struct relay_state relay_look(const struct relay *relay);

/* From now on what the launcher prints on stdout goes to our stderr. */
void relay_divert(struct relay *relay);

/* After the launcher has ended: passes on what it had written, and stops. */
void relay_finish(struct relay *relay);

/* Ends a line that the job left open on stderr, so that ours starts one. */
void relay_end_line(struct relay *relay);
