#include "agent/posix/census.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "agent/posix/memory.h"
#include "base/descriptors.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/system.h"
#include "base/tree.h"

enum { FILES_TOLD_MAX = 4096 };

/* Slurm's comes last: under mpirun it numbers the launcher's daemons. */
static const char *const rank_variables[] = {
    "OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMIX_RANK", "MV2_COMM_WORLD_RANK",
    "MPIRUN_RANK",          "PALS_RANKID", "PMI_ID",    "SLURM_PROCID",
};

static const char wrappers[] = "sh bash dash ksh zsh csh tcsh time timeout tee gdb "
                               "strace ltrace perf nsys starter";

/* What MPIs and runtimes keep in /dev/shm. Most are unlinked as soon as they are
 * mapped. */
static const char segments[] =
    "*_segment.* open_mpi.* osc_* ucx_shm_* fi_* psm*_shm* mpich_sh* Intel_MPI_* "
    "*_shmem* ib_pool* nccl-* cuda.shm.* rocm_smi_* hsakmt_* sem.* __KMP_* torch_* "
    "pym-* psm_*";

/* Of the processes with one rank number, the likeliest is the rank. */
enum likelihood { IS_WRAPPER, IS_PROGRAM, HAS_MPI_LOADED };

struct candidate {
    const struct member *member;
    int rank;
    enum likelihood likelihood;
};

struct candidates {
    VEC_FIELDS(struct candidate);
};

static int number_in(const struct member *member, const char *variable, int otherwise)
{
    long long number;
    return text_to_long(environment_get(&member->environment, variable), 0, INT_MAX,
                        &number)
               ? (int)number
               : otherwise;
}

/* A launcher's daemons inherit a rank variable from srun or a batch script. */
static struct candidates find_candidates(struct arena *arena,
                                         const struct members *members)
{
    struct candidates found = {0};
    size_t best = COUNT_OF(rank_variables) - 1;
    VEC_EACH (const struct member, member, members)
        for (size_t i = 0; i <= best && !member_is_launcher(member); i++) {
            const int rank = number_in(member, rank_variables[i], -1);
            if (rank < 0)
                continue;
            found.count = i < best ? 0 : found.count;
            best = i;
            VEC_PUSH(arena, &found, (struct candidate){member, rank, IS_PROGRAM});
            break;
        }
    return found;
}

/* Among equals the oldest comes first, since a rank's own children are younger. */
static int compare(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->likelihood != b->likelihood)
        return a->likelihood > b->likelihood ? -1 : 1;
    if (a->member->born != b->member->born)
        return a->member->born < b->member->born ? -1 : 1;
    return a->member->id < b->member->id ? -1 : 1;
}

/* Reading a process's maps is costly, so only rivals for one number are weighed. */
static void sort_by_likelihood(struct candidates *all)
{
    qsort(all->items, all->count, sizeof *all->items, compare);
    for (size_t i = 0; i < all->count; i++) {
        struct candidate *one = &all->items[i];
        if (!(i > 0 && one[-1].rank == one->rank) &&
            !(i + 1 < all->count && one[1].rank == one->rank))
            continue;
        if (word_among(one->member->name, wrappers))
            one->likelihood = IS_WRAPPER;
        else if (memory_has_mpi(one->member->id))
            one->likelihood = HAS_MPI_LOADED;
    }
    qsort(all->items, all->count, sizeof *all->items, compare);
}

/* Ranks that MPI_Comm_spawn starts are numbered from 0 again; a rank's fork is none. */
static bool is_spawned(const struct candidates *all, const struct candidate *one)
{
    VEC_EACH (const struct candidate, other, all)
        if (other->member->id == one->member->parent)
            return false;
    return one->likelihood == HAS_MPI_LOADED;
}

static void find_ranks(struct arena *arena, struct census *census)
{
    struct candidates all = find_candidates(arena, &census->members);
    if (all.count)
        sort_by_likelihood(&all);
    VEC_EACH (const struct candidate, one, &all) {
        const struct member *member = one->member;
        if (one > all.items && one[-1].rank == one->rank && !is_spawned(&all, one))
            continue;
        const int world =
            number_in(member, "OMPI_COMM_WORLD_SIZE", number_in(member, "PMI_SIZE", 0));
        VEC_PUSH(arena, &census->ranks,
                 (struct rank_process){
                     .member = *member, .rank = one->rank, .world = world});
    }
}

static bool shares_our_network(struct arena *arena, long process)
{
    struct stat ours;
    struct stat theirs;
    return stat("/proc/self/ns/net", &ours) < 0 ||
           stat(text_format(arena, "/proc/%ld/ns/net", process), &theirs) < 0 ||
           ours.st_ino == theirs.st_ino;
}

/* A launcher keeps its session's files in the temporary directory, under names that
 * change with its version. */
static bool is_session_file(const struct member *member, const char *path)
{
    const char *temporary = environment_get(&member->environment, "TMPDIR");
    return member_is_launcher(member) &&
           (text_starts_with(path, "/tmp/") ||
            (temporary && *temporary && text_starts_with(path, temporary)));
}

static void note_files(struct arena *arena, const struct member *member,
                       const struct descriptors *held, struct index *files)
{
    VEC_EACH (const struct descriptor, one, held) {
        const char *path = one->target;
        const bool in_memory = text_starts_with(path, "/dev/shm/");
        if (*path != '/' || (text_starts_with(path, "/dev/") && !in_memory) ||
            text_starts_with(path, "/proc/") || text_starts_with(path, "/sys/") ||
            text_ends_with(path, " (deleted)") || is_session_file(member, path))
            continue;
        /* A segment is open for reading too, or it could not be mapped. */
        const enum descriptor_mode mode =
            descriptor_mode(arena, member->id, one->number);
        if (mode == DESCRIPTOR_WRITES ||
            (mode == DESCRIPTOR_DOES_BOTH &&
             !(in_memory && tree_ignores(arena, segments, path_base(path)))))
            (void)index_add(arena, files, path);
    }
}

/* The sockets of a rank's parent. Hydra leaves its own open in the ranks, and the job's
 * output passes through them. */
struct inheritance {
    long parent;
    struct index sockets;
};

static void note_network(struct arena *arena, const struct descriptors *held,
                         struct inheritance *inherited, struct rank_process *rank,
                         struct index *sockets)
{
    if (inherited->parent != rank->member.parent) {
        const struct descriptors parents = descriptors_of(arena, rank->member.parent);
        *inherited = (struct inheritance){.parent = rank->member.parent};
        VEC_EACH (const struct descriptor, one, &parents)
            (void)index_add(arena, &inherited->sockets, one->target);
    }
    rank->traffic_hidden = !shares_our_network(arena, rank->member.id);
    VEC_EACH (const struct descriptor, one, held) {
        if (text_starts_with(one->target, "socket:") &&
            !index_find(&inherited->sockets, one->target, NULL))
            (void)index_add(arena, sockets, one->target);
        rank->uses_rdma |= text_starts_with(one->target, "/dev/infiniband/uverbs");
        rank->traffic_hidden |= text_starts_with(one->target, "/dev/cxi") ||
                                text_starts_with(one->target, "/dev/hfi1");
    }
}

int census_take(struct arena *arena, struct attempt_mark mark,
                const struct index *strangers, struct census *census,
                struct error *error)
{
    struct inheritance inherited = {0};
    *census = (struct census){0};
    if (members_find(arena, mark, strangers, &census->members, error) < 0)
        return -1;
    find_ranks(arena, census);
    VEC_EACH (const struct member, member, &census->members) {
        const struct descriptors held = descriptors_of(arena, member->id);
        note_files(arena, member, &held, &census->files);
        VEC_EACH (struct rank_process, rank, &census->ranks)
            if (rank->member.id == member->id)
                note_network(arena, &held, &inherited, rank, &census->sockets);
    }
    return 0;
}

void census_tell_files(struct arena *arena, const struct census *census,
                       struct arena *keeper, struct index *told,
                       struct written_files *files)
{
    const char *scratch = written_scratch_names(arena, system_hostname(arena));
    WORDS_EACH (path, &census->files.keys) {
        struct tree_entry entry;
        if (told->keys.count > FILES_TOLD_MAX || index_find(told, path, NULL) ||
            tree_ignores(arena, scratch, path) || !tree_entry_read(arena, path, &entry))
            continue;
        (void)index_add(keeper, told, text_copy(keeper, path));
        VEC_PUSH(arena, files,
                 (struct written_file){.path = told->keys.count > FILES_TOLD_MAX ? NULL
                                                                                 : path,
                                       .identity = entry.identity,
                                       .held = true});
    }
}
