#include "run/output.h"

#include "base/stream.h"
#include "base/tree.h"

enum { PIECE_BYTES = 1 << 20 };

struct output_mark output_mark(void)
{
    const long long length = stream_length(STREAM_OUTPUT);
    const bool kept = length >= 0 || stream_kind(STREAM_OUTPUT) == STREAM_IS_PIPE;
    return (struct output_mark){kept && !stream_same(STREAM_OUTPUT, STREAM_ERRORS),
                                length};
}

enum output_fate output_fate(struct output_mark mark, const struct relay *relay)
{
    const struct relay_state before = relay_look(relay);
    if (!mark.is_data || !before.output_bytes)
        return OUTPUT_CLEAN;
    if (mark.length < 0)
        return OUTPUT_PIPED;
    const long long length = stream_length(STREAM_OUTPUT);
    const struct relay_state after = relay_look(relay);
    /* While the job prints, the two counts need not agree; after its end they must. */
    const bool settled = !after.writing && after.pieces == before.pieces;
    return !settled || length == mark.length + after.output_bytes ? OUTPUT_RESTORABLE
                                                                  : OUTPUT_SHARED;
}

static int copy_from(struct arena *arena, const char *path, long long position,
                     const char *to, struct error *error)
{
    char *piece = arena_alloc(arena, PIECE_BYTES, 1);
    int fd = file_open(path);
    long count = fd < 0 || stream_seek(fd, position) < 0 ? STREAM_FAILED : 1;
    int result = 0;
    while (count > 0 && result == 0 &&
           (count = stream_read(fd, piece, PIECE_BYTES, 1)) > 0)
        result = file_append(to, piece, (size_t)count, error);
    if (count < 0)
        result = error_system(error, "cannot read \"%s\"", path);
    stream_close(&fd);
    return result;
}

int output_put_back(struct arena *arena, struct output_mark mark, const char *folder,
                    const char **kept, struct error *error)
{
    const char *path = stream_path(arena, STREAM_OUTPUT);
    if (!path)
        return error_set(
            error,
            "its stdout is a file without a name, so its output cannot be set aside");
    const char *place =
        text_format(arena, "%s/%s", path_directory(arena, path), folder);
    *kept = text_format(arena, "%s/%s", place, path_base(path));
    if (tree_make_folder(place, error) < 0 ||
        copy_from(arena, path, mark.length, *kept, error) < 0)
        return -1;
    return stream_cut(STREAM_OUTPUT, mark.length) < 0
               ? error_system(error, "cannot shorten \"%s\"", path)
               : 0;
}
