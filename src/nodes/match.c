#include "nodes/match.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "nodes/knock.h"

/* The agents that told the same name and addresses. */
struct machine {
    VEC(const struct agent_report *) agents;
    size_t taken;
};

struct matching {
    struct arena *arena;
    VEC(struct machine *) machines;
    struct index clues;           /* names, short names and addresses */
    VEC(struct machine *) owners; /* of each clue; NULL where several have it */
};

static const char *short_name(struct arena *arena, const char *name)
{
    uint32_t address;
    const size_t length =
        address_parse(name, &address) ? strlen(name) : strcspn(name, ".");
    return text_format(arena, "short %s",
                       text_lower(arena, text_slice(arena, name, length)));
}

static const char *address_clue(struct arena *arena, uint32_t address)
{
    return text_format(arena, "address %s", address_text(arena, address));
}

static void add_clue(struct matching *matching, const char *clue,
                     struct machine *machine)
{
    const size_t number = index_add(matching->arena, &matching->clues, clue);
    if (number == matching->owners.count)
        VEC_PUSH(matching->arena, &matching->owners, machine);
    else if (matching->owners.items[number] != machine)
        matching->owners.items[number] = NULL;
}

static void add_agent(struct matching *matching, struct index *identities,
                      const struct agent_report *report)
{
    struct arena *arena = matching->arena;
    const struct node *node = &report->node;
    struct words clues = {0};
    WORDS_ADD(arena, &clues, text_lower(arena, node->hostname),
              short_name(arena, node->hostname));
    VEC_EACH (const struct interface, interface, &node->interfaces)
        words_add(arena, &clues, address_clue(arena, interface->address.address));

    const size_t number = index_add(arena, identities, words_join(arena, &clues, ","));
    if (number == matching->machines.count)
        VEC_PUSH(arena, &matching->machines, ARENA_NEW(arena, struct machine));
    assert(number < matching->machines.count);
    struct machine *machine = matching->machines.items[number];
    VEC_PUSH(arena, &machine->agents, report);
    WORDS_EACH (clue, &clues)
        add_clue(matching, clue, machine);
}

static const struct agent_report *take(const struct matching *matching,
                                       const char *clue)
{
    size_t number;
    struct machine *machine =
        matching->owners.items && index_find(&matching->clues, clue, &number)
            ? matching->owners.items[number]
            : NULL;
    if (!machine)
        return NULL;
    const size_t next = machine->taken++;
    return machine->agents.items[next < machine->agents.count ? next : 0];
}

static void match_by_address(const struct matching *matching, const struct hosts *hosts,
                             const struct agent_report **found)
{
    struct arena *arena = matching->arena;
    struct words names = {0};
    for (size_t i = 0; i < hosts->count; i++)
        if (!found[i])
            words_add(arena, &names, hosts->items[i].name);
    const struct knock *knocks = knock_all(arena, &names, 0);
    const char *here = text_lower(arena, system_hostname(arena));
    for (size_t i = 0, next = 0; i < hosts->count; i++) {
        if (found[i])
            continue;
        const struct subnet place = {.address = knocks[next++].address, .prefix = 32};
        found[i] =
            take(matching,
                 subnet_is_loopback(place) ? here : address_clue(arena, place.address));
    }
}

static int compare_ranks(const void *left, const void *right)
{
    const int a = (*(const struct agent_report *const *)left)->rank;
    const int b = (*(const struct agent_report *const *)right)->rank;
    return (a > b) - (a < b);
}

/* Only machines that no host has claimed: a second agent on one node must never pass
 * for the one that is missing on another. */
static void match_by_rank(const struct matching *matching, const struct hosts *hosts,
                          const struct agent_report **found)
{
    VEC(const struct agent_report *) spare = {0};
    for (size_t i = 0; i < matching->machines.count; i++)
        if (!matching->machines.items[i]->taken)
            VEC_PUSH(matching->arena, &spare,
                     matching->machines.items[i]->agents.items[0]);
    if (!spare.count)
        return;
    qsort((void *)spare.items, spare.count, sizeof *spare.items, compare_ranks);

    size_t vacant = 0;
    for (size_t i = 0; i < hosts->count; i++)
        vacant += !found[i];
    for (size_t i = 0, place = 0; i < spare.count; i++) {
        while (vacant == spare.count && found[place])
            place++;
        const size_t host =
            vacant == spare.count ? place : (size_t)spare.items[i]->rank;
        if (host < hosts->count && !found[host])
            found[host] = spare.items[i];
    }
}

const struct agent_report **match_reports(struct arena *arena,
                                          const struct hosts *hosts,
                                          const struct agent_reports *reports)
{
    const struct agent_report **found =
        ARENA_ARRAY(arena, const struct agent_report *, hosts->count);
    struct matching matching = {.arena = arena_create()};
    struct index identities = {0};
    VEC_EACH (const struct agent_report, report, reports)
        add_agent(&matching, &identities, report);

    size_t matched = 0;
    for (size_t i = 0; i < hosts->count; i++) {
        const char *name = hosts->items[i].name;
        found[i] = take(&matching, text_lower(matching.arena, name));
        matched += found[i] != NULL;
    }
    for (size_t i = 0; i < hosts->count; i++)
        if (!found[i]) {
            found[i] =
                take(&matching, short_name(matching.arena, hosts->items[i].name));
            matched += found[i] != NULL;
        }
    if (matched < hosts->count && reports->count) {
        match_by_address(&matching, hosts, found);
        match_by_rank(&matching, hosts, found);
    }
    arena_destroy(matching.arena);
    return found;
}
