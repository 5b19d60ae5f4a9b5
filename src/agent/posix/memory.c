#include "agent/posix/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/stream.h"

enum { MAPS_BYTES_MAX = 16 << 20, HEAP_BYTES_MAX = 8 << 20 };

/* The heads of an MPI's queues lie near the start of a segment. */
enum {
    SEGMENT_BYTES_MAX = 4 << 20,
    SHARED_BYTES_MAX = 64 << 20,
    PAGES_PER_SEGMENT_MAX = 1 << 16
};

struct mapping {
    unsigned long long start;
    unsigned long long end;
    bool shared; /* and writable */
    const char *name;
};

struct mappings {
    VEC_FIELDS(struct mapping);
};

/* A line is "START-END RIGHTS OFFSET DEVICE INODE NAME". */
static struct mappings read_mappings(struct arena *arena, long process)
{
    struct mappings mappings = {0};
    const char *text = "";
    (void)file_read(arena, text_format(arena, "/proc/%ld/maps", process),
                    MAPS_BYTES_MAX, &text, NULL, NULL);
    const struct words lines = words_split(arena, text, "\n");
    WORDS_EACH (line, &lines) {
        char *rest;
        struct mapping mapping = {.start = strtoull(line, &rest, 16)};
        mapping.end = strtoull(rest + (*rest == '-'), &rest, 16);
        mapping.shared = text_glob(" rw?s *", rest);
        mapping.name = rest + strcspn(rest, "/[");
        VEC_PUSH(arena, &mappings, mapping);
    }
    return mappings;
}

bool memory_has_mpi(long process)
{
    struct arena *arena = arena_create();
    const struct mappings mappings = read_mappings(arena, process);
    bool found = false;
    VEC_EACH (const struct mapping, mapping, &mappings)
        found = found || strstr(mapping->name, "/libmpi");
    arena_destroy(arena);
    return found;
}

/* Adds the first string in `heap` that starts with each name. */
static void take_variables(struct arena *arena, const char *heap, size_t size,
                           struct words *environment)
{
    static const char *const starts[] = {"MPIWARDEN_ID=",
                                         "OMPI_COMM_WORLD_RANK=",
                                         "OMPI_COMM_WORLD_SIZE=",
                                         "PMI_RANK=",
                                         "PMI_SIZE=",
                                         "PMIX_RANK=",
                                         "SLURM_PROCID=",
                                         "PATH="};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *at = memmem(heap, size, starts[i], strlen(starts[i]));
        while (at && at > heap && (isalnum((unsigned char)at[-1]) || at[-1] == '_'))
            at = memmem(at + 1, size - (size_t)(at + 1 - heap), starts[i],
                        strlen(starts[i]));
        if (at)
            words_add(arena, environment, text_copy(arena, at));
    }
}

bool memory_recover_environment(struct arena *arena, long process,
                                struct words *environment)
{
    struct arena *scratch = arena_create();
    const struct mappings mappings = read_mappings(scratch, process);
    const size_t known = environment->count;
    int memory = file_open(text_format(scratch, "/proc/%ld/mem", process));
    VEC_EACH (const struct mapping, mapping, &mappings) {
        if (!text_equal(mapping->name, "[heap]") || environment->count > known)
            continue;
        const size_t length = mapping->end - mapping->start;
        const size_t size = length < HEAP_BYTES_MAX ? length : HEAP_BYTES_MAX;
        char *heap = arena_alloc(scratch, size + 1, 1);
        const ssize_t count = pread(memory, heap, size, (off_t)mapping->start);
        if (count > 0)
            take_variables(arena, heap, (size_t)count, environment);
    }
    stream_close(&memory);
    arena_destroy(scratch);
    return environment->count > known;
}

/* Reading a device's registers could act on the device. */
static bool is_plain_memory(const char *name)
{
    return *name == '/' && !text_starts_with(name, "/sys/") &&
           (!text_starts_with(name, "/dev/") || text_starts_with(name, "/dev/shm/") ||
            text_starts_with(name, "/dev/zero") ||
            text_starts_with(name, "/dev/hugepages"));
}

struct reading {
    int memory;
    int page_map;
    size_t page_bytes;
    char *page;
    uint64_t *states; /* room for PAGES_PER_SEGMENT_MAX entries of the page map */
    size_t bytes;
    uint64_t digest;
};

/* Only pages that are in memory are read: reading another would take room in /dev/shm.
 */
static bool digest_segment(struct reading *reading, const struct mapping *mapping)
{
    enum { PRESENT_BIT = 63 };
    const size_t first = mapping->start / reading->page_bytes;
    size_t pages = (mapping->end - mapping->start) / reading->page_bytes;
    pages = pages < PAGES_PER_SEGMENT_MAX ? pages : PAGES_PER_SEGMENT_MAX;
    if (pread(reading->page_map, reading->states, pages * sizeof(uint64_t),
              (off_t)(first * sizeof(uint64_t))) < 0)
        return false;
    const size_t most = reading->bytes + SEGMENT_BYTES_MAX;
    for (size_t i = 0;
         i < pages && reading->bytes < most && reading->bytes < SHARED_BYTES_MAX; i++) {
        if (!(reading->states[i] >> PRESENT_BIT) ||
            pread(reading->memory, reading->page, reading->page_bytes,
                  (off_t)((first + i) * reading->page_bytes)) < 0)
            continue;
        reading->bytes += reading->page_bytes;
        reading->digest =
            reading->digest * 31 + text_hash(reading->page, reading->page_bytes);
    }
    return true;
}

bool memory_shared_digest(long process, uint64_t *digest)
{
    struct arena *arena = arena_create();
    const struct mappings mappings = read_mappings(arena, process);
    struct reading reading = {
        .memory = file_open(text_format(arena, "/proc/%ld/mem", process)),
        .page_map = file_open(text_format(arena, "/proc/%ld/pagemap", process)),
        .page_bytes = (size_t)sysconf(_SC_PAGESIZE),
        .states = ARENA_ARRAY(arena, uint64_t, PAGES_PER_SEGMENT_MAX)};
    reading.page = arena_alloc(arena, reading.page_bytes, 1);
    bool read = mappings.count && reading.memory >= 0 && reading.page_map >= 0;
    VEC_EACH (const struct mapping, mapping, &mappings)
        if (read && mapping->shared && is_plain_memory(mapping->name))
            read = digest_segment(&reading, mapping);
    *digest = reading.digest;
    stream_close(&reading.memory);
    stream_close(&reading.page_map);
    arena_destroy(arena);
    return read;
}
