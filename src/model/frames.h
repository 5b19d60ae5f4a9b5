/* How an agent's messages travel through a launcher.
 *
 * Launchers cut and interleave output wherever their buffers end. Those buffers are
 * multiples of FRAME_BYTES, so a message goes out as lines of exactly that length, each
 * marked with the launch's tag and the sender. */
#pragma once

#include <jansson.h>

#include "base/index.h"
#include "base/text.h"

enum {
    FRAME_BYTES = 256,
    TAG_BYTES = 12, /* of a tag, and of a sender */
    MESSAGE_BYTES_MAX = 16 << 20,
};

/* Takes over the reference. `tag` and `sender` are at least TAG_BYTES long. */
const char *frames_encode(struct arena *arena, json_t *message, const char *tag,
                          const char *sender);

/* Collects messages from a launcher's output. Zero it and set `tag`. */
struct frame_reader {
    const char *tag;
    struct buffer other; /* the first few KiB of all other output */

    char line[FRAME_BYTES];
    size_t line_bytes;
    struct index senders;
    VEC(struct buffer) drafts;
};

/* Senders are numbered from 0 in the order in which they were first heard. */
typedef void frame_receiver(void *context, size_t sender, const json_t *message);

/* Takes the next bytes, and hands on each message that they complete. A damaged one is
 * dropped. Its memory grows only with the senders and their longest messages. */
void frame_reader_feed(struct arena *arena, struct frame_reader *reader,
                       const char *bytes, size_t size, frame_receiver *receive,
                       void *context);
