/* stream.h for Windows, where an unnamed pipe can be polled and not waited on. */
#include "base/stream.h"

#include <errno.h>
#include <io.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/windows/native.h"

#include <winternl.h>

/* A pipe that does not wait takes nothing of a piece that it cannot take whole. */
enum { OFFER_BYTES_MAX = 4096, WRITE_BYTES_MAX = 32 << 10 };

enum stream_kind stream_kind(int fd)
{
    const HANDLE handle = native_handle(fd);
    DWORD mode;
    if (handle == INVALID_HANDLE_VALUE)
        return STREAM_IS_CLOSED;
    if (GetConsoleMode(handle, &mode))
        return STREAM_IS_TERMINAL;
    return GetFileType(handle) == FILE_TYPE_PIPE ? STREAM_IS_PIPE : STREAM_IS_FILE;
}

/* Unlike GetFileInformationByHandle, this needs no right to read the file. A pipe's
 * number may be 0. */
static bool identify(int fd, long long identity[2])
{
    IO_STATUS_BLOCK result;
    DWORD volume = 0;
    identity[0] = 0;
    (void)NtQueryInformationFile(native_handle(fd), &result, identity, sizeof *identity,
                                 FileInternalInformation);
    (void)GetVolumeInformationByHandleW(native_handle(fd), NULL, 0, &volume, NULL, NULL,
                                        NULL, 0);
    identity[1] = volume;
    return identity[0] != 0;
}

bool stream_same(int a, int b)
{
    long long first[2];
    long long second[2];
    if (identify(a, first) && identify(b, second))
        return first[0] == second[0] &&
               (first[1] == second[1] || !first[1] || !second[1]);
    return native_handle(a) == native_handle(b) ||
           (stream_kind(a) == STREAM_IS_TERMINAL &&
            stream_kind(b) == STREAM_IS_TERMINAL);
}

bool stream_leads_to(int fd, const char *path)
{
    int named = file_open(path);
    const bool same = named >= 0 && stream_same(fd, named);
    stream_close(&named);
    return same;
}

static int failed(void)
{
    const DWORD code = GetLastError();
    const bool closed = code == ERROR_BROKEN_PIPE || code == ERROR_NO_DATA ||
                        code == ERROR_PIPE_NOT_CONNECTED;
    errno = closed ? EPIPE : code == ERROR_DISK_FULL ? ENOSPC : EIO;
    return STREAM_FAILED;
}

long stream_read(int fd, void *bytes, size_t size, double timeout)
{
    const HANDLE handle = native_handle(fd);
    const double start = clock_steady();
    DWORD count;
    while (PeekNamedPipe(handle, NULL, 0, NULL, &count, NULL) && !count)
        if (!native_poll(start, timeout))
            return STREAM_TIMED_OUT;
    if (ReadFile(handle, bytes, (DWORD)size, &count, NULL))
        return (long)count;
    return GetLastError() == ERROR_BROKEN_PIPE ? 0 : failed();
}

struct bell {
    atomic_bool rung;
};

struct bell *bell_create(struct arena *arena)
{
    return ARENA_NEW(arena, struct bell);
}

void bell_ring(struct bell *bell)
{
    bell->rung = true;
}

void stream_await(int fd, const struct bell *bell, double timeout)
{
    const double start = clock_steady();
    DWORD count;
    while (PeekNamedPipe(native_handle(fd), NULL, 0, NULL, &count, NULL) && !count &&
           !bell->rung && native_poll(start, timeout))
        continue;
}

static long offer(int fd, const void *bytes, size_t size, double timeout)
{
    const double start = clock_steady();
    DWORD count;
    while (WriteFile(native_handle(fd), bytes, (DWORD)size, &count, NULL))
        if (count || !native_poll(start, timeout))
            return count ? (long)count : STREAM_TIMED_OUT;
    return failed();
}

long stream_offer(int fd, const void *bytes, size_t size, double timeout)
{
    return offer(fd, bytes, size < OFFER_BYTES_MAX ? size : OFFER_BYTES_MAX, timeout);
}

int stream_write(int fd, const void *bytes, size_t size)
{
    for (const char *at = bytes; size > 0;) {
        const long count =
            offer(fd, at, size < WRITE_BYTES_MAX ? size : WRITE_BYTES_MAX, 1);
        if (count == STREAM_FAILED)
            return STREAM_FAILED;
        if (count > 0) {
            at += count;
            size -= (size_t)count;
        }
    }
    return 0;
}

/* A pipe keeps the size that it was made with. */
bool stream_widen(int fd, size_t size)
{
    (void)fd;
    (void)size;
    return false;
}

size_t stream_pending(int fd)
{
    DWORD count;
    return PeekNamedPipe(native_handle(fd), NULL, 0, NULL, &count, NULL) ? count : 0;
}

/* NUL is a device without a position, and is always at its start. */
static bool is_null(int fd)
{
    return stream_kind(fd) == STREAM_IS_FILE &&
           GetFileType(native_handle(fd)) != FILE_TYPE_DISK;
}

long long stream_position(int fd)
{
    if (stream_kind(fd) != STREAM_IS_FILE)
        return -1;
    return is_null(fd) ? 0 : _telli64(fd);
}

int stream_seek(int fd, long long position)
{
    return is_null(fd) || _lseeki64(fd, position, SEEK_SET) >= 0 ? 0 : -1;
}

const char *stream_path(struct arena *arena, int fd)
{
    enum { PATH_UNITS_MAX = 32768 };
    wchar_t *wide = ARENA_ARRAY(arena, wchar_t, PATH_UNITS_MAX);
    if (stream_length(fd) < 0 ||
        !GetFinalPathNameByHandleW(native_handle(fd), wide, PATH_UNITS_MAX, 0))
        return NULL;
    /* The name comes in the long form, which no other path of ours has. */
    const char *path = native_our_path(arena, native_text(arena, wide));
    const char *shared = text_after(path, "//?/UNC/");
    const char *local = text_after(path, "//?/");
    return shared ? text_format(arena, "//%s", shared) : local ? local : path;
}

int stream_reopen(int fd)
{
    struct arena *arena = arena_create();
    const char *path = stream_path(arena, fd);
    const int reader = path ? file_open(path) : -1;
    arena_destroy(arena);
    return reader;
}

long long stream_length(int fd)
{
    return GetFileType(native_handle(fd)) == FILE_TYPE_DISK ? _filelengthi64(fd) : -1;
}

int stream_cut(int fd, long long length)
{
    return stream_seek(fd, length) == 0 && SetEndOfFile(native_handle(fd)) ? 0 : -1;
}

void stream_close(int *fd)
{
    if (*fd >= 0)
        (void)_close(*fd);
    *fd = -1;
}
