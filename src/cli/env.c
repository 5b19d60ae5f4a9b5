/* mpiwarden env: the plan as shell exports, for programs that launch MPI themselves. */
#include "base/say.h"
#include "cli/prepare.h"
#include "model/json.h"
#include "model/plan_json.h"

int cli_env(const struct invocation *call)
{
    struct arena *arena = call->arena;
    struct prepared prepared;
    const int status = prepare_hosts(call, SURVEY_CACHED, &prepared);
    if (status)
        return status;
    static const struct survey no_survey = {0};
    static const struct plan no_change = {.survey = &no_survey};
    const struct plan *plan =
        prepared.profile.mode.value == MODE_ENFORCE ? prepared.plan : &no_change;
    WORDS_EACH (warning, &prepared.profile.warnings)
        say("%s", warning);
    if (plan->obstacle) {
        say("%s", plan->obstacle);
        return EXIT_REFUSED;
    }
    if (plan->survey->trouble)
        say("the survey is incomplete: %s", plan->survey->trouble);
    launch_tell(&prepared.launch, &plan->notices);
    if (plan->raise_memlock.value)
        say("a variable cannot raise the locked-memory limit; run \"ulimit -l hard\" "
            "on each node");

    struct words changes = {0};
    VEC_EACH (const struct setting, setting, &plan->settings) {
        if (setting->by_node.count)
            say("%s differs from node to node, which an export cannot say; launch "
                "through mpiwarden to get it",
                setting->name);
        else if (setting->value)
            words_add(arena, &changes,
                      text_format(arena, "%s=%s", setting->name, setting->value));
        else
            words_add(arena, &changes, setting->name);
    }
    if (!call->json) {
        struct buffer script = {0};
        WORDS_EACH (change, &changes)
            buffer_format(arena, &script, "%s\n", command_export(arena, change));
        return cli_print(buffer_text(&script));
    }
    json_t *json =
        json_pack("{si so so}", "version", 1, "env", variables_to_json(&changes),
                  "settings", settings_to_json(&plan->settings));
    return cli_print(json_finish(arena, json, true));
}
