/* Turns streams of bytes into lines without colour codes, and passes on the few in
 * which the sieve finds something. */
#include <ctype.h>
#include <string.h>

#include "diagnose/ending.h"

enum {
    BUFFER_BYTES = 256 * 1024,
    OVERLAP_BYTES = 1024, /* of an endless line, looked at twice */
    ESCAPE = 0x1b,
    TRACEBACK_LINES_MAX = 4000,
};

/* A traceback's frames are indented. It ends with the name of a class, and a message.
 */
static const char exception_line[] =
    "(?-i)^(?:" LINE_LABEL " ?)?\\K(?:\\w+\\.)*_?[A-Z]\\w*(?:: .*)?$";

enum escape_state { IN_TEXT, AFTER_ESCAPE, IN_SEQUENCE };

struct stream {
    char *text; /* the latest output: once there is that much, ENDING_BYTES or more */
    size_t size;
    size_t unread;     /* where the unfinished line starts */
    uint64_t position; /* of text[size], in the output of both streams */
    enum escape_state state;
    int traceback_lines; /* that may still be read in search of an exception */
};

struct matcher {
    struct findings findings;
    struct stream streams[MATCHER_STREAMS];
    uint64_t position;
    struct alarms alarms;
    struct regex exceptions;
    char exception[LINE_BYTES_MAX + 1];
};

struct matcher *matcher_create(struct arena *arena, const struct rules *rules)
{
    struct matcher *matcher = ARENA_NEW(arena, struct matcher);
    matcher->findings = findings_create(arena, rules);
    matcher->exceptions.text = exception_line;
    for (int i = 0; i < MATCHER_STREAMS; i++)
        matcher->streams[i].text = arena_alloc(arena, BUFFER_BYTES + SIEVE_PADDING, 1);
    return matcher;
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

/* Appends without ECMA-48 escape sequences, which may be split between calls. */
static void append(struct stream *stream, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        const unsigned char c = (unsigned char)*bytes;
        if (stream->state == IN_TEXT) {
            const char *escape = memchr(bytes, ESCAPE, (size_t)(end - bytes));
            const size_t length = (size_t)((escape ? escape : end) - bytes);
            memcpy(stream->text + stream->size, bytes, length);
            stream->size += length;
            bytes += length + (escape != NULL);
            stream->state = escape ? AFTER_ESCAPE : IN_TEXT;
        } else if (stream->state == AFTER_ESCAPE) {
            stream->state = c == '[' || c == '(' ? IN_SEQUENCE : IN_TEXT;
            bytes += stream->state == IN_SEQUENCE;
        } else {
            stream->state = c >= ' ' && c < '@' ? IN_SEQUENCE : IN_TEXT;
            bytes += c >= ' ' && c <= '~';
        }
    }
}

/* The line that holds offset `at`, or as much of it as may be matched at once. */
static struct span line_around(const char *text, size_t size, size_t at)
{
    struct span line = {at, at};
    while (line.start && at - line.start < LINE_BYTES_MAX / 2 &&
           !ends_line(text[line.start - 1]))
        line.start--;
    while (line.end < size && line.end - line.start < LINE_BYTES_MAX &&
           !ends_line(text[line.end]))
        line.end++;
    return line;
}

/* Reads on in a traceback, and keeps its last line. */
static void seek_exception(struct matcher *matcher, struct stream *stream,
                           const char *text, size_t size)
{
    struct findings *findings = &matcher->findings;
    for (size_t start = 0; stream->traceback_lines && start < size;) {
        size_t end = start;
        while (end < size && end - start < LINE_BYTES_MAX && !ends_line(text[end]))
            end++;
        struct span span;
        stream->traceback_lines--;
        if (regex_find(findings->arena, &matcher->exceptions, text + start, end - start,
                       &span)) {
            size_t length = 0;
            for (const char *c = text + start + span.start; c < text + end; c++)
                matcher->exception[length++] = iscntrl((unsigned char)*c) ? ' ' : *c;
            matcher->exception[length] = '\0';
            findings->exception.line = matcher->exception;
            stream->traceback_lines = 0;
        }
        start = end + 1;
    }
}

/* Examines the unread text up to `end`. */
static void scan(struct matcher *matcher, struct stream *stream, size_t end)
{
    struct findings *findings = &matcher->findings;
    const struct rules *rules = findings->rules;
    const char *text = stream->text + stream->unread;
    const size_t size = end - stream->unread;
    const uint64_t position = stream->position - (stream->size - stream->unread);
    struct sieve_search search = {.text = text, .size = size};
    bool found = sieve_next(rules->sieve, &search);
    size_t traceback = 0; /* where the rest of the latest one starts */
    for (size_t next = 0; found || (rules->every_line.count && next < size);) {
        const struct span span =
            line_around(text, size, rules->every_line.count ? next : search.at);
        const bool whole = span.end == size || ends_line(text[span.end]);
        next = whole ? span.end + 1 : span.end - OVERLAP_BYTES;
        for (; found && search.at < next; found = sieve_next(rules->sieve, &search))
            findings_propose(findings, search.tag);
        findings_propose_all(findings, &rules->every_line);
        const struct line line = {text + span.start, span.end - span.start,
                                  position + span.start, 0, false};
        const struct line_kind kind = findings_examine(findings, &line);
        matcher->alarms.fatal += kind.fatal;
        if (kind.opens_traceback) {
            matcher->alarms.exceptions++;
            stream->traceback_lines = TRACEBACK_LINES_MAX;
            traceback = span.end;
        }
    }
    seek_exception(matcher, stream, text + traceback, size - traceback);
}

static void make_room(struct stream *stream)
{
    const size_t dropped = stream->size - ENDING_BYTES;
    memmove(stream->text, stream->text + dropped, ENDING_BYTES);
    stream->size -= dropped;
    stream->unread -= dropped;
}

static void feed_piece(struct matcher *matcher, struct stream *stream,
                       const char *bytes, size_t size)
{
    const size_t old_size = stream->size;
    append(stream, bytes, size);
    matcher->position += stream->size - old_size;
    stream->position = matcher->position;

    size_t end = stream->size;
    while (end > old_size && stream->size - end < LINE_BYTES_MAX &&
           !ends_line(stream->text[end - 1]))
        end--;
    end = end > old_size ? end : stream->unread;
    if (stream->size - end >= LINE_BYTES_MAX) {
        scan(matcher, stream, stream->size);
        stream->unread = stream->size - OVERLAP_BYTES;
    } else if (end != stream->unread) {
        scan(matcher, stream, end);
        stream->unread = end;
    }
}

void matcher_feed(struct matcher *matcher, int stream, const char *bytes, size_t size)
{
    struct stream *target = &matcher->streams[stream];
    while (size) {
        const size_t piece = size < BUFFER_BYTES / 4 ? size : BUFFER_BYTES / 4;
        if (target->size + piece > BUFFER_BYTES)
            make_room(target);
        feed_piece(matcher, target, bytes, piece);
        bytes += piece;
        size -= piece;
    }
}

struct alarms matcher_alarms(const struct matcher *matcher)
{
    const struct rules *rules = matcher->findings.rules;
    for (size_t i = 0; matcher->alarms.fatal && i < rules->list.count; i++)
        if (rules->list.items[i].fatal && rules->list.items[i].alone &&
            findings_stand(&matcher->findings, i))
            return matcher->alarms;
    return (struct alarms){.exceptions = matcher->alarms.exceptions};
}

struct diagnosis matcher_diagnose(struct arena *arena, struct matcher *matcher)
{
    struct findings findings = findings_copy(arena, &matcher->findings);
    for (int i = 0; i < MATCHER_STREAMS; i++) {
        const struct stream *stream = &matcher->streams[i];
        size_t start = stream->size > ENDING_BYTES ? stream->size - ENDING_BYTES : 0;
        /* Half a line could lack the words that make it harmless. */
        while (start && start < stream->unread && !ends_line(stream->text[start - 1]))
            start++;
        ending_examine(&findings, stream->text + start, stream->size - start,
                       stream->unread - start,
                       stream->position - (stream->size - start));
    }
    return findings_verdict(arena, &findings);
}
