/* The table of the stacks module, which uses libdw. */
#pragma once

#include "base/error.h"
#include "base/words.h"

struct stack_reader;

struct stacks_module {
    /* The reader lasts as long as the arena. Returns NULL on failure. */
    struct stack_reader *(*open)(struct arena *arena, long id, struct error *error);
    /* The functions that one of the process's threads is in, outermost first. A
     * function without a symbol goes by the name of its file, and an MPI's by its
     * profiling name. It can block. The thread is held for a moment, and runs on even
     * if the caller is killed. */
    int (*read)(struct arena *arena, const struct stack_reader *reader, long thread,
                struct words *frames, struct error *error);
};
