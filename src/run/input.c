#include "run/input.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/stream.h"

enum { KEPT_BYTES_MAX = 16 << 20, PIECE_BYTES = 64 << 10 };
static const double POLL_SECONDS = 0.5;
static const double STOP_SECONDS_MAX = 10;

/* While the thread runs, only it uses the fields after `stop`. */
struct input {
    enum stream_kind kind;
    long long position;
    bool running;
    pthread_t thread;
    atomic_bool stopped;
    atomic_bool overflowed;
    atomic_bool stop;

    int pipe;
    char *kept; /* with room for one more piece; untouched pages cost nothing */
    size_t kept_bytes;
    bool at_end;
};

/* The thread may outlast the launch by one wait, and nobody waits for that at exit, so
 * its memory is never released. */
static struct arena *keeper;

struct input *input_create(bool wanted)
{
    keeper = keeper ? keeper : arena_create();
    struct input *input = ARENA_NEW(keeper, struct input);
    input->kind = wanted ? stream_kind(STREAM_INPUT) : STREAM_IS_CLOSED;
    if (input->kind == STREAM_IS_FILE)
        input->position = stream_position(STREAM_INPUT);
    if (input->kind == STREAM_IS_PIPE)
        input->kept = arena_alloc(keeper, KEPT_BYTES_MAX + PIECE_BYTES, 1);
    return input;
}

enum plumbing input_plumbing(const struct input *input)
{
    return input->kind == STREAM_IS_PIPE ? PLUMB_PIPE : PLUMB_INHERIT;
}

static bool pass_on(struct input *input, const char *bytes, size_t size)
{
    while (size && !input->stop) {
        const long count = stream_offer(input->pipe, bytes, size, POLL_SECONDS);
        if (count == STREAM_FAILED)
            return false;
        if (count > 0) {
            bytes += count;
            size -= (size_t)count;
        }
    }
    return !input->stop;
}

static void *feed(void *argument)
{
    struct input *input = argument;
    bool open = pass_on(input, input->kept, input->kept_bytes);
    while (open && !input->at_end && !input->stop) {
        char *piece = input->kept + input->kept_bytes;
        const long count = stream_read(STREAM_INPUT, piece, PIECE_BYTES, POLL_SECONDS);
        input->at_end = count == 0 || count == STREAM_FAILED;
        if (count <= 0)
            continue;
        if (input->kept_bytes + (size_t)count > KEPT_BYTES_MAX)
            input->overflowed = true;
        input->kept_bytes = input->overflowed ? 0 : input->kept_bytes + (size_t)count;
        open = pass_on(input, piece, (size_t)count);
    }
    stream_close(&input->pipe);
    input->stopped = true;
    return NULL;
}

int input_start(struct input *input, struct process *launcher)
{
    if (input->kind != STREAM_IS_PIPE)
        return 0;
    input->pipe = launcher->input;
    launcher->input = -1;
    input->stopped = false;
    input->stop = false;
    input->running = pthread_create(&input->thread, NULL, feed, input) == 0;
    if (!input->running)
        stream_close(&input->pipe);
    return input->running ? 0 : -1;
}

const char *input_obstacle(const struct input *input)
{
    return input->overflowed
               ? "over 16 MiB was piped to its stdin; redirect from a file instead"
               : NULL;
}

int input_rewind(struct input *input, struct error *error)
{
    if (input->running) {
        input->stop = true;
        /* Its read blocks if another process took the bytes that had woken it. */
        for (const double deadline = clock_steady() + STOP_SECONDS_MAX; !input->stopped;
             clock_pause(0.01))
            if (clock_steady() > deadline)
                return error_set(error, "another process reads from its stdin");
        (void)pthread_join(input->thread, NULL);
        input->running = false;
    }
    if (input->kind == STREAM_IS_FILE && stream_seek(STREAM_INPUT, input->position) < 0)
        return error_set(error, "its stdin cannot be rewound");
    return input->overflowed ? error_set(error, "%s", input_obstacle(input)) : 0;
}
