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
                const char *path, const struct tree_entry *folder, struct tree *tree)
{
    struct tree_entry entry;
    if (!tree_entry_read(arena, path, &entry) ||
        (request->node_local && !entry.node_local))
        return;
    entry.deep = folder->deep;
    entry.foreign = !entry.writable && !folder->writable;
    if (index_add(arena, &tree->paths, entry.path) == tree->entries.count)
        VEC_PUSH(arena, &tree->entries, entry);
    const char *target = entry.is_link ? path_real(arena, path) : NULL;
    if (target && !text_equal(target, path))
        add(arena, request, target, folder, tree);
}

static const char *path_in(struct arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s%s%s", folder, *path_base(folder) ? "/" : "", name);
}

static void add_root(struct arena *arena, const struct tree_request *request,
                     const char *path, bool deep, struct tree *tree)
{
    const char *real = path_real(arena, path);
    const char *folder = real ? NULL : path_real(arena, path_directory(arena, path));
    if (real)
        add(arena, request, real, &(struct tree_entry){.deep = deep, .writable = true},
            tree);
    else if (folder)
        (void)index_add(arena, &tree->absent, path_in(arena, folder, path_base(path)));
}

static void list(struct arena *arena, const struct tree_request *request,
                 const struct words *ignored, size_t place, struct tree *tree)
{
    const struct tree_entry folder = tree->entries.items[place];
    const size_t count = tree->entries.count;
    struct words names = {0};
    if (folder.kind != FILE_DIRECTORY || folder.foreign || folder.listed)
        return;
    bool whole =
        count < request->entries_max && clock_steady() < request->deadline &&
        tree_names(arena, folder.path, request->entries_max - count, &names) == 0;
    for (size_t i = 0; whole && i < names.count; i++) {
        if (!fits_any(ignored, names.items[i]))
            add(arena, request, path_in(arena, folder.path, names.items[i]), &folder,
                tree);
        whole = clock_steady() < request->deadline;
    }
    tree->entries.items[place].listed = whole;
    if (!whole && folder.writable && !tree->unread)
        tree->unread = folder.path;
}

struct tree tree_walk(struct arena *arena, const struct tree_request *request)
{
    const struct words ignored = words_split(arena, request->ignored, " ");
    struct tree tree = {0};
    WORDS_EACH (path, &request->deep)
        add_root(arena, request, path, true, &tree);
    for (size_t i = 0; i < tree.entries.count; i++)
        list(arena, request, &ignored, i, &tree);

    const size_t first = tree.entries.count;
    WORDS_EACH (path, &request->shallow)
        add_root(arena, request, path, false, &tree);
    for (size_t i = first, roots = tree.entries.count; i < roots; i++)
        list(arena, request, &ignored, i, &tree);
    return tree;
}
