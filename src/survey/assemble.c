#include "survey/assemble.h"

#include "base/self.h"
#include "model/survey_fields.h"
#include "nodes/knock.h"
#include "survey/subset.h"

enum { CONTROLS = 3, NOBODY = -1 };

static bool served_throughout(const struct agent_report *report)
{
    return report->final && !report->trouble;
}

static bool has_device(const struct node *node, enum transport transport, int place)
{
    return place >= 0 && (size_t)place < node_device_count(node, transport);
}

/* For each rank of the team, the place in the team of the first host with its report.
 */
static const int *places_by_rank(struct arena *arena, const struct team *team)
{
    int *places = ARENA_ARRAY(arena, int, team->count);
    for (size_t i = 0; i < team->count; i++)
        places[i] = NOBODY;
    for (size_t i = team->count; i-- > 0;)
        if (team->reports[i] && (size_t)team->reports[i]->rank < team->count)
            places[team->reports[i]->rank] = (int)i;
    return places;
}

static void add_paths(struct arena *arena, const struct team *team,
                      struct survey *survey)
{
    const int *places = places_by_rank(arena, team);
    for (size_t rank = 0; rank < team->count; rank++) {
        if (places[rank] == NOBODY)
            continue;
        const struct agent_report *report = team->reports[places[rank]];
        VEC_EACH (const struct path, tested, &report->paths) {
            if ((size_t)tested->to >= team->count || places[tested->to] == NOBODY)
                continue;
            struct path path = *tested;
            path.from = (int)team->first + places[rank];
            path.to = (int)team->first + places[tested->to];
            if (path.state == CHECK_BROKEN &&
                !(served_throughout(report) &&
                  served_throughout(team->reports[places[tested->to]])))
                path.state = CHECK_UNKNOWN;
            if (path.state != CHECK_BROKEN)
                path.fault = FAULT_NONE;
            if (has_device(&survey->nodes.items[path.from], path.transport,
                           path.from_device) &&
                has_device(&survey->nodes.items[path.to], path.transport,
                           path.to_device))
                VEC_PUSH(arena, &survey->paths, path);
        }
    }
}

struct survey *assemble_survey(struct arena *arena, const struct job *job,
                               const struct muster *muster)
{
    struct survey *survey = ARENA_NEW(arena, struct survey);
    survey->trouble = muster->trouble;
    for (size_t i = 0; i < job->hosts.count; i++) {
        const struct agent_report *report = muster->reports ? muster->reports[i] : NULL;
        struct node node =
            report ? report->node : node_unknown(NULL, "its agent did not report");
        node.name = job->hosts.items[i].name;
        VEC_PUSH(arena, &survey->nodes, node);
        if (report && report->trouble && !survey->trouble && job->hosts.count > 1)
            survey->trouble = text_format(arena, "%s could not test its paths: %s",
                                          node.name, report->trouble);
    }
    VEC_EACH (const struct team, team, &muster->teams)
        add_paths(arena, team, survey);
    return survey;
}

/* This host refuses connections by itself, whatever becomes of its network. */
static bool shows_port_in_reach(const struct knock *knock)
{
    if (knock->answer != KNOCK_REFUSED)
        return knock->answer == KNOCK_ACCEPTED;
    return !subnet_is_loopback((struct subnet){knock->address, 32}) &&
           !self_has_address(knock->address);
}

bool assemble_find_dead(struct arena *arena, const struct job *job,
                        struct survey *survey)
{
    VEC(struct node *) nodes = {0};
    struct words names = {0};
    size_t controls = 0;
    VEC_EACH (struct node, node, &survey->nodes) {
        if (node->hostname && controls == CONTROLS)
            continue;
        controls += node->hostname != NULL;
        VEC_PUSH(arena, &nodes, node);
        words_add(arena, &names, node->name);
    }
    if (!job->login_port || nodes.count < 2 || nodes.count == controls)
        return false;

    const struct knock *knocks = knock_all(arena, &names, job->login_port);
    bool in_reach = false;
    bool any = false;
    for (size_t i = 0; !in_reach && i < nodes.count; i++)
        in_reach = shows_port_in_reach(&knocks[i]);
    for (size_t i = 0; in_reach && i < nodes.count; i++) {
        if (nodes.items[i]->hostname || knocks[i].answer != KNOCK_SILENT)
            continue;
        nodes.items[i]->state = CHECK_BROKEN;
        nodes.items[i]->trouble =
            text_format(arena, "its agent did not report, and port %d does not answer",
                        job->login_port);
        any = true;
    }
    return any;
}
