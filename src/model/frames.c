#include "model/frames.h"

#include <string.h>

#include "base/hostlist.h"
#include "model/json.h"

/* A frame is: tag, sender, piece number, "+" or "." for the last, piece, newline. */
enum {
    NUMBER_BYTES = 6,
    NUMBER_AT = 2 * TAG_BYTES,
    MARK_AT = NUMBER_AT + NUMBER_BYTES,
    PIECE_AT = MARK_AT + 1,
    PIECE_BYTES = FRAME_BYTES - PIECE_AT - 1,
    OTHER_BYTES_MAX = 4096,
};

const char *frames_encode(struct arena *arena, json_t *message, const char *tag,
                          const char *sender)
{
    const char *text = json_finish(arena, message, false);
    const size_t size = strcspn(text, "\n");
    struct buffer frames = {0};
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        const bool last = size - at <= PIECE_BYTES;
        buffer_format(arena, &frames, "%.*s%.*s%0*zu%c%-*.*s\n", TAG_BYTES, tag,
                      TAG_BYTES, sender, NUMBER_BYTES, at / PIECE_BYTES,
                      last ? '.' : '+', PIECE_BYTES,
                      last ? (int)(size - at) : PIECE_BYTES, text + at);
    }
    return buffer_text(&frames);
}

static void take_frame(struct arena *arena, struct frame_reader *reader,
                       frame_receiver *receive, void *context)
{
    const char *frame = reader->line;
    char sender[TAG_BYTES + 1] = "";
    char digits[NUMBER_BYTES + 1] = "";
    long long number;
    size_t place;
    memcpy(sender, frame + TAG_BYTES, TAG_BYTES);
    memcpy(digits, frame + NUMBER_AT, NUMBER_BYTES);
    if (reader->drafts.count > HOSTS_MAX ||
        !text_to_long(digits, 0, MESSAGE_BYTES_MAX / PIECE_BYTES, &number))
        return;
    if (!index_find(&reader->senders, sender, &place)) {
        place = index_add(arena, &reader->senders, text_copy(arena, sender));
        VEC_PUSH(arena, &reader->drafts, (struct buffer){0});
    }
    struct buffer *draft = &reader->drafts.items[place];
    if (number == 0)
        draft->count = 0;
    if (draft->count != (size_t)number * PIECE_BYTES)
        return;
    buffer_add(arena, draft, frame + PIECE_AT, PIECE_BYTES);
    json_t *message =
        frame[MARK_AT] == '.' ? json_loadb(draft->items, draft->count, 0, NULL) : NULL;
    if (message)
        receive(context, place, message);
    json_decref(message);
}

static void keep_other(struct arena *arena, struct frame_reader *reader,
                       const char *bytes, size_t size)
{
    if (reader->other.count < OTHER_BYTES_MAX)
        buffer_add(arena, &reader->other, bytes, size);
}

/* `line` holds the last bytes of the current line, so that a frame is found after any
 * prefix, such as a launcher's rank label. */
void frame_reader_feed(struct arena *arena, struct frame_reader *reader,
                       const char *bytes, size_t size, frame_receiver *receive,
                       void *context)
{
    for (const char *at = bytes; at < bytes + size; at++) {
        const bool full = reader->line_bytes == FRAME_BYTES - 1;
        if (*at == '\r' || *at == '\0')
            continue;
        if (*at != '\n') {
            if (full) {
                keep_other(arena, reader, reader->line, 1);
                memmove(reader->line, reader->line + 1, --reader->line_bytes);
            }
            reader->line[reader->line_bytes++] = *at;
            continue;
        }
        reader->line[reader->line_bytes] = '\n';
        if (full && memcmp(reader->line, reader->tag, TAG_BYTES) == 0)
            take_frame(arena, reader, receive, context);
        else
            keep_other(arena, reader, reader->line, reader->line_bytes + 1);
        reader->line_bytes = 0;
    }
}
