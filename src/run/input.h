/* The job's stdin, which every attempt must get whole. */
#pragma once

#include "base/process.h"

struct input;

/* A stdin that is not `wanted` is never read: the script may need the rest of it. */
struct input *input_create(bool wanted);

/* A file or a terminal is inherited; a pipe is relayed, so that it can be replayed. */
enum plumbing input_plumbing(const struct input *input);

/* Feeds a new launcher from the start, and takes over its input pipe. Fails if no
 * thread can be had. */
int input_start(struct input *input, struct process *launcher);

/* Why another attempt could not be given all of it, or NULL. */
const char *input_obstacle(const struct input *input);

/* Makes ready for another attempt. */
int input_rewind(struct input *input, struct error *error);
