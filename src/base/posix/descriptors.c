#include "base/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/stream.h"

struct descriptors descriptors_of(struct arena *arena, long process)
{
    struct descriptors found = {0};
    DIR *list = opendir(text_format(arena, "/proc/%ld/fd", process));
    if (!list)
        return found;
    for (const struct dirent *entry; (entry = readdir(list));) {
        char target[PATH_MAX];
        const ssize_t length =
            readlinkat(dirfd(list), entry->d_name, target, sizeof target);
        if (length > 0)
            VEC_PUSH(arena, &found,
                     (struct descriptor){(int)strtol(entry->d_name, NULL, 10),
                                         text_slice(arena, target, (size_t)length)});
    }
    (void)closedir(list);
    return found;
}

/* The rights of the link are the descriptor's mode. */
enum descriptor_mode descriptor_mode(struct arena *arena, long process, int number)
{
    struct stat link;
    if (lstat(text_format(arena, "/proc/%ld/fd/%d", process, number), &link) < 0 ||
        !(link.st_mode & S_IWUSR))
        return DESCRIPTOR_READS;
    return link.st_mode & S_IRUSR ? DESCRIPTOR_DOES_BOTH : DESCRIPTOR_WRITES;
}

static bool descriptor_writes(struct arena *arena, long process, int number)
{
    return descriptor_mode(arena, process, number) != DESCRIPTOR_READS;
}

/* If the process reads one of `pipes`, adds the pipes and the files that it writes. */
static void follow(struct arena *arena, long process, struct words *pipes,
                   struct words *files)
{
    const struct descriptors held = descriptors_of(arena, process);
    bool reads = false;
    VEC_EACH (const struct descriptor, one, &held)
        reads = reads || (words_contain(pipes, one->target) &&
                          !descriptor_writes(arena, process, one->number));
    VEC_EACH (const struct descriptor, one, &held)
        if (reads && descriptor_writes(arena, process, one->number))
            words_add_once(arena,
                           text_starts_with(one->target, "pipe:") ? pipes : files,
                           one->target);
}

struct words descriptors_downstream(struct arena *arena)
{
    struct words pipes = {0};
    struct words files = {0};
    const struct descriptors own = descriptors_of(arena, getpid());
    VEC_EACH (const struct descriptor, one, &own)
        if ((one->number == STREAM_OUTPUT || one->number == STREAM_ERRORS) &&
            text_starts_with(one->target, "pipe:"))
            words_add_once(arena, &pipes, one->target);
    for (size_t known = 0; known < pipes.count;) {
        const struct words folders = file_glob(arena, "/proc/[0-9]*");
        known = pipes.count;
        WORDS_EACH (folder, &folders)
            follow(arena, strtol(path_base(folder), NULL, 10), &pipes, &files);
    }
    return files;
}

struct words descriptors_of_others(struct arena *arena, const char *entry)
{
    enum { ENVIRONMENT_BYTES_MAX = 8 << 20 };
    const struct words folders = file_glob(arena, "/proc/[0-9]*");
    struct words files = {0};
    WORDS_EACH (folder, &folders) {
        const long process = strtol(path_base(folder), NULL, 10);
        const char *bytes;
        size_t size;
        if (file_read(arena, text_format(arena, "%s/environ", folder),
                      ENVIRONMENT_BYTES_MAX, &bytes, &size, NULL) < 0 ||
            memmem(bytes, size, entry, strlen(entry)))
            continue;
        const struct descriptors held = descriptors_of(arena, process);
        VEC_EACH (const struct descriptor, one, &held)
            if (*one->target == '/' && descriptor_writes(arena, process, one->number))
                words_add(arena, &files, one->target);
    }
    return files;
}
