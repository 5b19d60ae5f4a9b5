#include "loop/rerun.h"

#include "base/files.h"
#include "run/helper.h"
#include "scheduler/scheduler.h"

static const double PREPARE_SECONDS_MAX = 3600;
enum { ID_BYTES_SHOWN = 6 };

static struct words own_files(const struct launch *launch)
{
    struct arena *arena = launch->arena;
    const char *cache = NULL;
    (void)file_private_directory(arena, &cache, NULL);
    const char *const paths[] = {launch->journal, cache};
    struct words files = {0};
    words_append(arena, &files, &launch->own_files);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i])
            words_add(arena, &files, paths[i]);
    return files;
}

struct prospect rerun_weigh(const struct launch *launch, const struct running *running,
                            const struct input *input, const struct action *action,
                            struct next_step *next)
{
    struct arena *arena = launch->arena;
    const struct job *job = launch->request.job;
    const struct plan *failed = VEC_LAST(&launch->attempts)->plan;
    struct words tried = {0};
    VEC_EACH (const struct attempt, attempt, &launch->attempts)
        words_add(arena, &tried, plan_signature(arena, attempt->plan));
    *next =
        action->broken.count
            ? fallback_without(arena, &launch->request, failed, &action->broken, &tried)
            : fallback_next(arena, &launch->request, failed, action->diagnosis, &tried);
    struct prospect prospect = {
        .change = next->change, .advice = next->advice, .refusal = next->refusal};
    if (!next->plan)
        return prospect;

    prospect.timed = scheduler_time_left(arena, &job->allocation, &job->environment,
                                         &prospect.time_left);
    prospect.time_left =
        prospect.timed && prospect.time_left > 0 ? prospect.time_left : 0;
    const char *pipe = ledger_pipe(running->ledger);
    prospect.input =
        pipe ? text_format(
                   arena, "it was given \"%s\", a pipe that cannot be used twice", pipe)
             : input_obstacle(input);
    prospect.output = output_fate(running->output, running->relay);
    if (action->files) {
        const struct review review = {
            text_format(arena, ID_VARIABLE "=%s", VEC_LAST(&launch->attempts)->id),
            own_files(launch), logs_find(arena, &launch->request.profile->logs.value),
            running->ranks_seen,
            running->mpi_seen ? job->environment : (struct words){0}};
        ledger_review(arena, running->ledger, &review, &prospect);
    }
    return prospect;
}

struct deed rerun_restore(const struct launch *launch, const struct running *running,
                          struct input *input)
{
    struct arena *arena = launch->arena;
    const struct attempt *attempt = VEC_LAST(&launch->attempts);
    const char *folder = text_format(arena, ASIDE_PREFIX "%d-%.*s", attempt->number,
                                     ID_BYTES_SHOWN, attempt->id);
    struct words kept = {0};
    struct error error;
    const char *output = NULL;
    const bool restored =
        input_rewind(input, &error) == 0 &&
        ledger_set_aside(arena, running->ledger, folder, &kept, &error) == 0 &&
        (output_fate(running->output, running->relay) != OUTPUT_RESTORABLE ||
         output_put_back(arena, running->output, folder, &output, &error) == 0);
    if (restored && output)
        words_add(arena, &kept, output);
    struct deed deed = {.trouble = restored ? NULL : text_copy(arena, error.text)};
    if (kept.count)
        deed.note = text_format(
            arena, "what attempt %d wrote is set aside as %s%s", attempt->number,
            kept.items[0],
            kept.count > 1
                ? text_format(arena, ", and %zu more in folders of that name",
                              kept.count - 1)
                : "");
    return deed;
}

struct deed rerun_prepare(const struct launch *launch)
{
    struct arena *arena = launch->arena;
    struct helper helper = {&launch->request.profile->prepare.value, .heard = true,
                            .timeout = PREPARE_SECONDS_MAX};
    struct error error;
    words_add(arena, &helper.env,
              text_format(arena, ATTEMPT_VARIABLE "=%zu", launch->attempts.count + 1));
    return (struct deed){.trouble = helper_run(arena, &helper, &error) < 0
                                        ? text_copy(arena, error.text)
                                        : NULL};
}
