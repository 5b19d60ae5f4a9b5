#include "run/logs.h"

#include "base/files.h"
#include "base/index.h"
#include "base/stream.h"

enum { TAIL_BYTES = 16 << 10, SEAM_BYTES = 256, LOGS_READ_MAX = 4096 };

/* How far a file has been read. */
struct bookmark {
    long long size;
    double modified;
    uint64_t
        seam; /* a hash of the bytes just before, which differ if it was rewritten */
};

struct logs {
    struct arena *arena;
    const struct words *patterns;
    struct index paths;
    VEC(struct bookmark) bookmarks; /* numbered as `paths` */
    long long bytes;                /* of them all, at the last poll */
    bool unread;
};

struct words logs_find(struct arena *arena, const struct words *patterns)
{
    struct words paths = {0};
    WORDS_EACH (pattern, patterns) {
        const struct words found = file_glob(arena, pattern);
        words_append(arena, &paths, &found);
    }
    return paths;
}

/* Reads the `most` bytes before `end`, but none before `start`. */
static size_t read_before(int fd, long long start, long long end, char *bytes,
                          long long most)
{
    start = end - start > most ? end - most : start;
    const long count = end > start && stream_seek(fd, start) == 0
                           ? stream_read(fd, bytes, (size_t)(end - start), 0)
                           : 0;
    return count > 0 ? (size_t)count : 0;
}

static uint64_t seam_at(int fd, long long position)
{
    char bytes[SEAM_BYTES];
    return text_hash(bytes, read_before(fd, 0, position, bytes, sizeof bytes));
}

static void read_log(const char *path, struct bookmark *mark, struct listener *listener)
{
    const struct file_facts facts = file_facts(path);
    if (facts.kind != FILE_REGULAR ||
        (facts.size == mark->size && facts.modified == mark->modified))
        return;
    int fd = file_open(path);
    if (listener) {
        char tail[TAIL_BYTES];
        const bool grew =
            facts.size >= mark->size && seam_at(fd, mark->size) == mark->seam;
        listener_hear(
            listener, MATCHER_LOGS, tail,
            read_before(fd, grew ? mark->size : 0, facts.size, tail, sizeof tail));
        listener_hear(listener, MATCHER_LOGS, "\n", 1);
    }
    *mark = (struct bookmark){facts.size, facts.modified, seam_at(fd, facts.size)};
    stream_close(&fd);
}

void logs_read(struct logs *logs, struct listener *listener)
{
    struct arena *scratch = arena_create();
    const struct words paths = logs_find(scratch, logs->patterns);
    WORDS_EACH (path, &paths) {
        size_t number = logs->bookmarks.count;
        if (!index_find(&logs->paths, path, &number) && number < LOGS_READ_MAX) {
            (void)index_add(logs->arena, &logs->paths, text_copy(logs->arena, path));
            VEC_PUSH(logs->arena, &logs->bookmarks, (struct bookmark){0});
        }
        if (number < logs->bookmarks.count)
            read_log(path, &logs->bookmarks.items[number], listener);
    }
    logs->unread = false;
    arena_destroy(scratch);
}

struct logs *logs_open(struct arena *arena, const struct words *patterns)
{
    struct logs *logs = ARENA_NEW(arena, struct logs);
    *logs = (struct logs){.arena = arena, .patterns = patterns};
    logs_read(logs, NULL);
    VEC_EACH (const struct bookmark, mark, &logs->bookmarks)
        logs->bytes += mark->size;
    return logs;
}

bool logs_poll(struct logs *logs, struct listener *listener)
{
    struct arena *scratch = arena_create();
    const struct words paths = logs_find(scratch, logs->patterns);
    const long long before = logs->bytes;
    logs->bytes = 0;
    WORDS_EACH (path, &paths)
        logs->bytes += file_facts(path).size;
    arena_destroy(scratch);
    if (logs->bytes != before)
        logs->unread = true;
    else if (logs->unread)
        logs_read(logs, listener);
    return logs->bytes != before;
}
