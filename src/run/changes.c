#include "run/changes.h"

#include "base/stream.h"

static bool is_within(const char *path, const char *place)
{
    const char *rest = text_after(path, place);
    return rest && (!*rest || *rest == '/');
}

static bool is_ours(const struct comparison *comparison, const char *path)
{
    WORDS_EACH (place, &comparison->ours)
        if (is_within(path, place))
            return true;
    return false;
}

/* The entry as it was before the attempt could touch it, or NULL if that is not known.
 */
static const struct tree_entry *original(const struct comparison *comparison,
                                         const char *path)
{
    const struct tree_entry *entry = tree_find(comparison->before, path);
    return entry && !tree_time_since(entry->changed, comparison->started) ? entry
                                                                          : NULL;
}

/* A file server's clock may be behind ours, so an entry that differs from its original
 * has changed whatever its time. */
static bool has_changed(const struct comparison *comparison,
                        const struct tree_entry *entry)
{
    const struct tree_entry *old = original(comparison, entry->path);
    if (old)
        return old->changed != entry->changed || old->size != entry->size ||
               !text_equal(old->identity, entry->identity);
    return tree_time_since(entry->changed, comparison->started);
}

enum age { AGE_OLD, AGE_NEW, AGE_UNKNOWN };

/* A file that replaces another is born late too, so its name must be known to be new.
 */
static enum age age_of(struct arena *arena, const struct comparison *comparison,
                       const struct tree_entry *entry)
{
    const char *above = path_directory(arena, entry->path);
    const struct tree_entry *folder = original(comparison, above);
    if (original(comparison, entry->path) ||
        (entry->born && !tree_time_since(entry->born, comparison->started)))
        return AGE_OLD;
    if (entry->born && entry->born < comparison->started)
        return AGE_UNKNOWN; /* within the same second */
    if ((folder && folder->listed) ||
        index_find(&comparison->before->absent, entry->path, NULL))
        return AGE_NEW;
    folder = tree_find(comparison->after, above);
    return folder && folder != entry && age_of(arena, comparison, folder) == AGE_NEW
               ? AGE_NEW
               : AGE_UNKNOWN;
}

static bool is_core_dump(const char *path)
{
    return text_equal(path_base(path), "core") ||
           text_glob("core.[0-9]*[0-9]", path_base(path));
}

static void note(const char **first, const char *path)
{
    *first = *first ? *first : path;
}

/* Returns whether the attempt created it. */
static bool sort_file(struct arena *arena, const struct comparison *comparison,
                      const struct tree_entry *entry, struct changes *changes)
{
    const bool jobs = index_find(&comparison->jobs, entry->path, NULL);
    const struct tree_entry *folder =
        original(comparison, path_directory(arena, entry->path));
    const bool appeared =
        folder && folder->listed && !tree_find(comparison->before, entry->path);
    if (entry->kind == FILE_OTHER) {
        if (jobs) /* A named pipe has carried it away. */
            note(&changes->unexplained, entry->path);
        return false;
    }
    if ((!appeared && !has_changed(comparison, entry)) ||
        stream_leads_to(STREAM_OUTPUT, entry->path) ||
        stream_leads_to(STREAM_ERRORS, entry->path))
        return false;
    const enum age age = age_of(arena, comparison, entry);
    if (age == AGE_OLD)
        note(&changes->altered, entry->path);
    else if (age == AGE_UNKNOWN || (!jobs && !is_core_dump(entry->path)))
        note(&changes->unexplained, entry->path);
    return age == AGE_NEW && jobs;
}

/* A new folder is the attempt's if its files are. One that changed may have lost a
 * file, unless it is known what it held. */
static void sort_folder(struct arena *arena, const struct comparison *comparison,
                        const struct tree_entry *entry, const struct words *files,
                        struct changes *changes)
{
    const struct tree_entry *old = original(comparison, entry->path);
    if (!entry->deep || (old && old->listed) || !has_changed(comparison, entry))
        return;
    bool holds_one = false;
    WORDS_EACH (file, files)
        holds_one = holds_one || is_within(file, entry->path);
    if (holds_one && age_of(arena, comparison, entry) == AGE_NEW)
        words_add(arena, &changes->created, entry->path);
    else
        note(&changes->unexplained, entry->path);
}

static struct words outermost(struct arena *arena, const struct words *folders,
                              const struct words *files)
{
    const struct index moved = index_of(arena, folders);
    struct words paths = {0};
    for (const struct words *list = folders; list;
         list = list == folders ? files : NULL)
        WORDS_EACH (path, list)
            if (!index_find(&moved, path_directory(arena, path), NULL))
                words_add(arena, &paths, path);
    return paths;
}

struct changes changes_find(struct arena *arena, const struct comparison *comparison)
{
    struct changes changes = {0};
    struct words files = {0};
    VEC_EACH (const struct tree_entry, entry, &comparison->after->entries)
        if (entry->kind != FILE_DIRECTORY && entry->writable &&
            !is_ours(comparison, entry->path) &&
            sort_file(arena, comparison, entry, &changes))
            words_add(arena, &files, entry->path);
    VEC_EACH (const struct tree_entry, entry, &comparison->after->entries)
        if (entry->kind == FILE_DIRECTORY && entry->writable &&
            !is_ours(comparison, entry->path))
            sort_folder(arena, comparison, entry, &files, &changes);
    VEC_EACH (const struct tree_entry, old, &comparison->before->entries)
        if (!tree_find(comparison->after, old->path) &&
            !is_ours(comparison, old->path) &&
            !tree_entry_read(arena, old->path, &(struct tree_entry){0}))
            note(&changes.altered, old->path);
    changes.created = outermost(arena, &changes.created, &files);
    return changes;
}
