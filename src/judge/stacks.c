#include "judge/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/index.h"
#include "base/text.h"

enum { GROUPS_SHOWN = 8 };

static bool is_collective(const char *call)
{
    static const char *const stems[] = {"MPI_All",    "MPI_Barrier", "MPI_Bcast",
                                        "MPI_Exscan", "MPI_Gather",  "MPI_Neighbor",
                                        "MPI_Reduce", "MPI_Scan",    "MPI_Scatter"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (text_starts_with(call, stems[i]) && !text_equal(call, "MPI_Alloc_mem"))
            return true;
    return false;
}

/* These wait for a file system or for another program, and not for the job's ranks. */
static bool waits_for_peers(const char *call)
{
    return call && !text_starts_with(call, "MPI_File_") &&
           !word_among(call, "MPI_Comm_accept MPI_Comm_connect MPI_Comm_join "
                             "MPI_Comm_spawn MPI_Comm_spawn_multiple");
}

static const char *describe(struct arena *arena, const struct rank *rank,
                            struct rank_place place)
{
    if (rank->state != RANK_RUNNING)
        return rank->state == RANK_TRACED ? "under a debugger" : "stopped";
    if (!rank->frames.count)
        return text_format(arena, "not seen (%s)",
                           rank->trouble ? rank->trouble : "no stack");
    if (place.call)
        return text_format(arena, "in %s", place.call);
    return place.caller ? text_format(arena, "outside MPI, in %s", place.caller)
                        : "outside MPI";
}

struct group {
    struct words numbers;
    const char *caller;
};

/* "ranks 0-1,5" */
static const char *rank_list(struct arena *arena, const struct words *numbers)
{
    struct words pieces = words_split(arena, hostlist_brief(arena, numbers), "[]");
    return text_format(arena, "rank%s %s", numbers->count > 1 ? "s" : "",
                       words_join(arena, &pieces, ""));
}

static const char *merge(struct arena *arena, const struct index *places,
                         const struct group *groups)
{
    const size_t count = places->keys.count;
    bool one_caller = true;
    for (size_t i = 1; i < count; i++)
        one_caller = one_caller && text_equal(groups[i].caller, groups[0].caller);

    /* The odd ones out say the most, so the largest groups are the ones left out. */
    struct words parts = {0};
    size_t hidden = 0;
    for (size_t i = 0; i < count; i++) {
        size_t smaller = 0;
        for (size_t j = 0; count > GROUPS_SHOWN && j < count && smaller < GROUPS_SHOWN;
             j++)
            smaller += groups[j].numbers.count < groups[i].numbers.count;
        if (smaller >= GROUPS_SHOWN || parts.count >= GROUPS_SHOWN) {
            hidden += groups[i].numbers.count;
            continue;
        }
        const char *key = places->keys.items[i];
        const bool with_caller = groups[i].caller && (!one_caller || i + 1 == count);
        words_add(
            arena, &parts,
            text_format(arena, "%s %.*s%s%s", rank_list(arena, &groups[i].numbers),
                        (int)strcspn(key, "\n"), key, with_caller ? ", from " : "",
                        with_caller ? groups[i].caller : ""));
    }
    if (hidden)
        words_add(arena, &parts, text_format(arena, "%zu more elsewhere", hidden));
    return words_join(arena, &parts, "; ");
}

static int compare_ranks(const void *left, const void *right)
{
    const int a = ((const struct rank *)left)->rank;
    const int b = ((const struct rank *)right)->rank;
    return (a > b) - (a < b);
}

static void count_rank(const struct rank *rank, const char *call,
                       struct whereabouts *found)
{
    const bool waits = rank->activity == ACTIVITY_IN_MPI && waits_for_peers(call) &&
                       !rank->threads_busy;
    found->found++;
    if (rank->activity == ACTIVITY_COMPUTING)
        found->computing++;
    else if (rank->activity == ACTIVITY_UNSEEN ||
             (waits && (rank->traffic_hidden || !rank->shared)))
        found->unseen++;
    else if (!waits)
        found->elsewhere++;
    found->finalizing += text_equal(call, "MPI_Finalize");
    found->held |= rank->state != RANK_RUNNING;
    found->starting |= text_starts_with(call, "MPI_Init");
    found->in_collective |= is_collective(call);
    found->moving |= rank->moving;
    found->still = rank->still < found->still ? rank->still : found->still;
}

struct whereabouts stacks_merge(struct arena *arena, const struct ranks *ranks,
                                int started, const char *doubt)
{
    struct whereabouts found = {
        .doubt = doubt, .on_one_node = true, .still = STILL_FOR_EVER};
    struct rank *sorted = arena_copy(arena, ranks->items, ranks->count, sizeof *sorted);
    qsort(sorted, ranks->count, sizeof *sorted, compare_ranks);

    struct index places = {0};
    struct group *groups = ARENA_ARRAY(arena, struct group, ranks->count);
    struct words leavers = {0};
    struct words leavers_nodes = {0};
    uint64_t shared = 0;
    for (const struct rank *rank = sorted; rank < sorted + ranks->count; rank++) {
        const struct rank_place place = rank_place_of(arena, &rank->frames);
        const char *caller = place.call ? place.caller : NULL;
        const char *number = text_format(arena, "%d", rank->rank);
        count_rank(rank, place.call, &found);
        found.on_one_node &= text_equal(rank->node, sorted->node);
        started = rank->world ? rank->world : started;
        shared += rank->shared ? text_hash(rank->shared, strlen(rank->shared)) : 0;
        if (text_equal(place.call, "MPI_Finalize") && rank->node) {
            words_add(arena, &leavers, number);
            words_add(arena, &leavers_nodes, rank->node);
        }

        const char *key = text_format(arena, "%s\n%s", describe(arena, rank, place),
                                      caller ? caller : "");
        struct group *group = &groups[index_add(arena, &places, key)];
        group->caller = caller;
        words_add(arena, &group->numbers, number);
    }
    found.missing = started > found.found ? started - found.found : 0;
    found.shared = text_format(arena, "%llx", (unsigned long long)shared);
    if (leavers.count)
        found.leavers = text_format(arena, "%s on %s", rank_list(arena, &leavers),
                                    hostlist_brief(arena, &leavers_nodes));
    found.text = ranks->count ? merge(arena, &places, groups)
                 : doubt ? text_format(arena, "its ranks cannot be seen: %s", doubt)
                         : "no rank is running";
    return found;
}
