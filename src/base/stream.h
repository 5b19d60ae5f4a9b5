/* Bytes on file descriptors. No call changes the mode of a shared descriptor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

enum { STREAM_INPUT, STREAM_OUTPUT, STREAM_ERRORS };
enum { STREAM_FAILED = -1, STREAM_TIMED_OUT = -2 };

enum stream_kind {
    STREAM_IS_CLOSED,
    STREAM_IS_FILE, /* can be rewound; /dev/null is one */
    STREAM_IS_PIPE, /* or a socket */
    STREAM_IS_TERMINAL,
};

enum stream_kind stream_kind(int fd);

/* Whether both lead to one file, pipe or terminal, as after 2>&1. */
bool stream_same(int a, int b);

/* Whether `fd` leads to the regular file at `path`, by whatever name it was opened. */
bool stream_leads_to(int fd, const char *path);

/* Returns the bytes read, 0 at the end, STREAM_FAILED or STREAM_TIMED_OUT. */
long stream_read(int fd, void *bytes, size_t size, double timeout);

/* Lets one thread end another's waits. Once rung it stays so. */
struct bell;
struct bell *bell_create(struct arena *arena);
void bell_ring(struct bell *bell);

/* Waits until a pipe can be read, the bell has rung or the time is up. */
void stream_await(int fd, const struct bell *bell, double timeout);

/* Writes everything, however long the reader takes. Returns 0 or STREAM_FAILED. */
int stream_write(int fd, const void *bytes, size_t size);

/* For a child's input pipe: returns the bytes taken, STREAM_FAILED or
 * STREAM_TIMED_OUT. */
long stream_offer(int fd, const void *bytes, size_t size, double timeout);

/* Asks that a pipe of our own making hold `size` bytes. Returns whether it does. */
bool stream_widen(int fd, size_t size);

/* Bytes that wait in a pipe. */
size_t stream_pending(int fd);

/* The position in a file, or -1; and a move to one. */
long long stream_position(int fd);
int stream_seek(int fd, long long position);

/* The real path of the regular file that `fd` leads to, or NULL. */
const char *stream_path(struct arena *arena, int fd);

/* A new descriptor that reads that file, even if we cannot reach it by name; or -1. */
int stream_reopen(int fd);

/* The length of that file, or -1; and a cut to a length, after which writing goes on
 * from there. */
long long stream_length(int fd);
int stream_cut(int fd, long long length);

/* Closes `*fd` unless it is -1, and sets it to -1. */
void stream_close(int *fd);
