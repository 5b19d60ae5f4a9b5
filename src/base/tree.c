/* The part of tree.h that is the same on every system. */
#include "base/tree.h"

#include "base/clock.h"

const struct tree_entry *tree_find(const struct tree *tree, const char *path)
{
    size_t number;
    return tree->entries.items && index_find(&tree->paths, path, &number)
               ? &tree->entries.items[number]
               : NULL;
}

bool tree_time_since(double time, double since)
{
    return time + (time == (double)(long long)time) > since;
}

static bool fits_any(const struct words *globs, const char *name)
{
    WORDS_EACH (glob, globs)
        if (text_glob(glob, name))
            return true;
    return false;
}

bool tree_ignores(struct arena *arena, const char *ignored, const char *path)
{
    const struct words globs = words_split(arena, ignored, " ");
    const struct words names = words_split(arena, path, "/");
    WORDS_EACH (name, &names)
        if (fits_any(&globs, name))
            return true;
    return false;
}

static void add(struct arena *arena, const struct tree_request *request,
                const char *path, bool deep, struct tree *tree)
{
    struct tree_entry entry;
    if (!path || !tree_entry_read(arena, path, &entry) ||
        (request->node_local && !entry.node_local))
        return;
    entry.deep = deep;
    if (index_add(arena, &tree->paths, entry.path) == tree->entries.count)
        VEC_PUSH(arena, &tree->entries, entry);
}

static void list(struct arena *arena, const struct tree_request *request,
                 const struct words *ignored, size_t place, struct tree *tree)
{
    const struct tree_entry folder = tree->entries.items[place];
    const size_t count = tree->entries.count;
    struct words names = {0};
    if (folder.kind != FILE_DIRECTORY || !folder.writable || folder.listed)
        return;
    bool whole =
        count < request->entries_max && clock_steady() < request->deadline &&
        tree_names(arena, folder.path, request->entries_max - count, &names) == 0;
    for (size_t i = 0; whole && i < names.count; i++) {
        if (!fits_any(ignored, names.items[i]))
            add(arena, request,
                text_format(arena, "%s%s%s", folder.path,
                            *path_base(folder.path) ? "/" : "", names.items[i]),
                folder.deep, tree);
        whole = clock_steady() < request->deadline;
    }
    tree->entries.items[place].listed = whole;
    if (!whole && !tree->unread)
        tree->unread = folder.path;
}

struct tree tree_walk(struct arena *arena, const struct tree_request *request)
{
    const struct words ignored = words_split(arena, request->ignored, " ");
    struct tree tree = {0};
    WORDS_EACH (path, &request->deep)
        add(arena, request, path_real(arena, path), true, &tree);
    for (size_t i = 0; i < tree.entries.count; i++)
        list(arena, request, &ignored, i, &tree);

    const size_t first = tree.entries.count;
    WORDS_EACH (path, &request->shallow)
        add(arena, request, path_real(arena, path), false, &tree);
    for (size_t i = first, roots = tree.entries.count; i < roots; i++)
        list(arena, request, &ignored, i, &tree);
    return tree;
}
