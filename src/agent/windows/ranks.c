/* Finds an attempt's processes by reading each one's environment, and ends them. */
#include "agent/ranks.h"

#include "base/windows/native.h"

#include <tlhelp32.h>
#include <winternl.h>

#include "base/clock.h"
#include "base/environment.h"
#include "model/setting.h"

enum { ENVIRONMENT_BYTES_MAX = 8 << 20, KILLED = 137 };
static const double KILL_SECONDS = 5;
static const double PAUSE_SECONDS = 0.02;

/* The start of a 64-bit RTL_USER_PROCESS_PARAMETERS, the same since Windows Vista. A
 * 32-bit process has one too. */
struct parameters {
    char before[0x80];
    const void *environment;
    char between[0x3f0 - 0x88];
    size_t environment_size;
};

struct member {
    HANDLE handle; /* keeps its id from going to another process */
    const char *name;
    bool readable; /* if not, it may be the attempt's or anything else of the user's */
    struct words environment;
};

struct members {
    VEC_FIELDS(struct member);
};

static bool read_environment(struct arena *arena, struct member *member)
{
    const HANDLE process = member->handle;
    PROCESS_BASIC_INFORMATION basic;
    PEB block;
    struct parameters parameters;
    if (NtQueryInformationProcess(process, ProcessBasicInformation, &basic,
                                  sizeof basic, NULL) != 0)
        return false;
    /* Such as a process of WSL's, which is no Windows program. */
    if (!basic.PebBaseAddress)
        return true;
    if (!ReadProcessMemory(process, basic.PebBaseAddress, &block, sizeof block, NULL) ||
        !ReadProcessMemory(process, block.ProcessParameters, &parameters,
                           sizeof parameters, NULL) ||
        parameters.environment_size > ENVIRONMENT_BYTES_MAX)
        return false;
    const size_t size = parameters.environment_size;
    wchar_t *text = ARENA_ARRAY(arena, wchar_t, size / sizeof *text + 3);
    if (!ReadProcessMemory(process, parameters.environment, text, size, NULL))
        return false;
    member->environment = native_environment(arena, text);
    return true;
}

static void close_handle(void *handle)
{
    CloseHandle(handle);
}

/* The agent was started as the ranks were, so what it may not open is not a rank. */
static int find_members(struct arena *arena, const char *id, struct members *members,
                        struct error *error)
{
    const DWORD access =
        PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | PROCESS_TERMINATE | SYNCHRONIZE;
    const PSID user = native_user(arena, GetCurrentProcess());
    const HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    PROCESSENTRY32W entry = {.dwSize = sizeof entry};
    if (list != INVALID_HANDLE_VALUE)
        arena_defer(arena, close_handle, list);
    if (!user || list == INVALID_HANDLE_VALUE || !Process32FirstW(list, &entry))
        return native_failure(error, "list the processes of attempt", id);
    do {
        struct member member = {.handle =
                                    OpenProcess(access, FALSE, entry.th32ProcessID)};
        if (!member.handle)
            continue;
        arena_defer(arena, close_handle, member.handle);
        const PSID owner = native_user(arena, member.handle);
        if (entry.th32ProcessID == GetCurrentProcessId() || !owner ||
            !EqualSid(owner, user) ||
            WaitForSingleObject(member.handle, 0) == WAIT_OBJECT_0)
            continue;
        member.name = native_text(arena, entry.szExeFile);
        member.readable = read_environment(arena, &member);
        if (!member.readable ||
            text_equal(environment_get(&member.environment, ID_VARIABLE), id))
            VEC_PUSH(arena, members, member);
    } while (Process32NextW(list, &entry));
    return 0;
}

/* Returns how many may be left or -1, and unless that is 0 says why in `error`. */
static int end_members(const char *id, struct error *error)
{
    struct arena *arena = arena_create();
    struct members members = {0};
    const int found = find_members(arena, id, &members, error);
    VEC_EACH (const struct member, member, &members) {
        if (member->readable)
            (void)TerminateProcess(member->handle, KILLED);
        error_set(error, "process %lu (%s) %s", GetProcessId(member->handle),
                  member->name,
                  member->readable ? "survives being ended"
                                   : "cannot be read, and may be a rank");
    }
    arena_destroy(arena);
    return found < 0 ? -1 : (int)members.count;
}

/* There is no way to ask a process of another console to end. */
int ranks_sweep(struct attempt_mark mark, double patience, struct error *error)
{
    const double deadline = clock_steady() + patience + KILL_SECONDS;
    /* One look can miss a process that is being started, so two must agree. */
    for (int empty_looks = 0; empty_looks < 2; clock_pause(PAUSE_SECONDS)) {
        const int left = end_members(mark.id, error);
        if (left < 0 || (left && clock_steady() > deadline))
            return -1;
        empty_looks = left ? 0 : empty_looks + 1;
    }
    return 0;
}

/* Ending a process runs none of its code here, so the sweep is enough. */
void ranks_halt(struct attempt_mark mark)
{
    (void)mark;
}

static int compare_ranks(const void *left, const void *right)
{
    return ((const struct rank *)left)->rank - ((const struct rank *)right)->rank;
}

int ranks_inspect(struct arena *arena, struct attempt_mark mark, double timeout,
                  struct ranks *ranks, struct written_files *files, struct error *error)
{
    (void)timeout;
    (void)files;
    struct members members = {0};
    if (find_members(arena, mark.id, &members, error) < 0)
        return -1;
    VEC_EACH (const struct member, member, &members) {
        const char *text = environment_get(&member->environment, "PMI_RANK");
        long long number;
        BOOL debugged = FALSE;
        if (!text || !text_to_long(text, 0, INT_MAX, &number))
            continue;
        (void)CheckRemoteDebuggerPresent(member->handle, &debugged);
        VEC_PUSH(arena, ranks,
                 (struct rank){.rank = (int)number,
                               .state = debugged ? RANK_TRACED : RANK_RUNNING,
                               .traffic_hidden = true,
                               .still = STILL_FOR_EVER,
                               .trouble = "stacks are not read on Windows"});
    }
    if (ranks->count)
        qsort(ranks->items, ranks->count, sizeof *ranks->items, compare_ranks);
    return 0;
}

/* Windows shows neither a process's sockets nor its files to an ordinary user. */
void ranks_observe(struct attempt_mark mark, struct observer_pace pace,
                   sight_teller *tell, const void *context)
{
    (void)mark;
    (void)pace;
    (void)tell;
    (void)context;
}
