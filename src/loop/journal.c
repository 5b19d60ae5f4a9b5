#include "loop/journal.h"

#include <string.h>

#include "base/files.h"
#include "base/layout.h"
#include "base/say.h"
#include "model/json.h"
#include "model/plan_json.h"

typedef int file_writer(const char *path, const char *bytes, size_t size,
                        struct error *error);

static void put(struct journal *journal, file_writer *write_file, json_t *json)
{
    struct arena *arena = arena_create();
    struct error error;
    const char *line = json_finish(arena, json_masked(json), false);
    if (write_file(journal->path, line, strlen(line), &error) < 0) {
        say("--journal: %s", error.text);
        journal->path = NULL;
    }
    arena_destroy(arena);
}

struct journal journal_open(const char *path)
{
    struct journal journal = {path};
    if (path)
        put(&journal, file_write,
            json_pack("{si ss}", "version", JOURNAL_VERSION, "mpiwarden",
                      MPIWARDEN_VERSION));
    return journal;
}

void journal_event(struct journal *journal, const struct event *event)
{
    if (journal->path)
        put(journal, file_append, event_to_json(event));
}

void journal_action(struct journal *journal, const struct action *action)
{
    if (journal->path)
        put(journal, file_append, action_to_json(action));
}
