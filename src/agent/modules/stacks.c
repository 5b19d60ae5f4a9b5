/* Reads another process's stack with libdw. */
#include "agent/modules/stacks.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/files.h"

enum { FRAMES_MAX = 128, NAME_BYTES_MAX = 200, JUMP_BYTES_MAX = 9 };

struct stack_reader {
    Dwfl *dwfl;
    bool mapped;
};

struct addresses {
    Dwarf_Addr items[FRAMES_MAX]; /* innermost first */
    size_t count;
};

static int take_frame(Dwfl_Frame *frame, void *context)
{
    struct addresses *addresses = context;
    Dwarf_Addr address;
    bool executing;
    if (!dwfl_frame_pc(frame, &address, &executing))
        return DWARF_CB_ABORT;
    /* A return address may lie past the end of the function that made the call. */
    addresses->items[addresses->count++] = address - !executing;
    return addresses->count < FRAMES_MAX ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static int explain_refusal(struct arena *arena, struct error *error)
{
    if (errno != EPERM && errno != EACCES)
        return error_system(error, "cannot attach to it");
    const char *scope = file_value(arena, "/proc/sys/kernel/yama/ptrace_scope");
    if (scope && !text_equal(scope, "0"))
        return error_set(error, "ptrace is denied (kernel.yama.ptrace_scope is %s)",
                         scope);
    return error_set(error, "ptrace is denied");
}

/* libdw would attach with SIGSTOP, which outlives a tracer that is killed. Sets
 * `pending` to a signal that the process was about to get. */
static int hold(struct arena *arena, pid_t id, long *pending, struct error *error)
{
    int status = 0;
    if (ptrace(PTRACE_SEIZE, id, NULL, NULL) < 0)
        return explain_refusal(arena, error);
    if (ptrace(PTRACE_INTERRUPT, id, NULL, NULL) < 0 ||
        waitpid(id, &status, __WALL) < 0 || !WIFSTOPPED(status))
        return error_set(error, "it has ended");
    *pending = status >> 16 == PTRACE_EVENT_STOP ? 0 : WSTOPSIG(status);
    return 0;
}

/* In Intel MPI 2021, MPI_Recv and MPI_Send are one jump to unnamed code after them. */
static const char *jump_before(Dwfl_Module *file, Dwarf_Addr address)
{
    const char *found = NULL;
    GElf_Addr nearest = 0;
    for (int i = 1; i < dwfl_module_getsymtab(file); i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(file, i, &symbol, &start, NULL, NULL, NULL);
        if (name && symbol.st_size && start > nearest && start <= address) {
            nearest = start;
            found = symbol.st_size <= JUMP_BYTES_MAX ? name : NULL;
        }
    }
    return found && strstr(found, "MPI_") ? found : NULL;
}

static bool defines(Dwfl_Module *file, const char *wanted)
{
    for (int i = 1; i < dwfl_module_getsymtab(file); i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(file, i, &symbol, &start, &section, NULL, NULL);
        if (section != SHN_UNDEF && text_equal(name, wanted))
            return true;
    }
    return false;
}

/* The standard gives each MPI function a twin that starts with P, which tells it from a
 * program's own mpi_solve. */
static const char *by_profiling_name(struct arena *arena, Dwfl_Module *file,
                                     const char *name)
{
    const char *twin = text_starts_with(name, "MPI_") ? text_format(arena, "P%s", name)
                       : text_starts_with(name, "mpi_")
                           ? text_format(arena, "p%s", name)
                           : NULL;
    return twin && defines(file, twin) ? twin : name;
}

static const char *function_at(struct arena *arena, Dwfl *dwfl, Dwarf_Addr address,
                               Dwarf_Addr caller)
{
    Dwfl_Module *file = dwfl_addrmodule(dwfl, address);
    if (!file)
        return "?";
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(file, address, &offset, &symbol, NULL, NULL, NULL);
    if (!name || !*name || offset >= symbol.st_size)
        name =
            dwfl_addrmodule(dwfl, caller) == file ? NULL : jump_before(file, address);
    if (!name) {
        const char *path =
            dwfl_module_info(file, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        return text_starts_with(text_lower(arena, path_base(path)), "pmpi_")
                   ? "?"
                   : text_format(arena, "%.*s", NAME_BYTES_MAX, path_base(path));
    }
    /* Symbol versions and the compiler's clones add "@GLIBC_2.34" and ".part.0". */
    const size_t length = 1 + strcspn(name + 1, "@.");
    return by_profiling_name(
        arena, file,
        text_slice(arena, name, length < NAME_BYTES_MAX ? length : NAME_BYTES_MAX));
}

static int read_stack(struct arena *arena, const struct stack_reader *reader,
                      long thread, struct words *frames, struct error *error)
{
    Dwfl *dwfl = reader->dwfl;
    const pid_t id = (pid_t)thread;
    struct addresses addresses = {.count = 0};
    long pending = 0;
    if (hold(arena, id, &pending, error) < 0)
        return -1;
    if (reader->mapped)
        (void)dwfl_getthread_frames(dwfl, id, take_frame, &addresses);
    (void)ptrace(PTRACE_DETACH, id, NULL, pending);
    if (!addresses.count)
        return error_set(error, "cannot read its stack: %s", dwfl_errmsg(-1));

    for (size_t i = addresses.count; i-- > 0;) {
        const Dwarf_Addr caller = addresses.items[i + (i + 1 < addresses.count)];
        const char *name = function_at(arena, dwfl, addresses.items[i], caller);
        if (!frames->count || !text_equal(name, *VEC_LAST(frames)))
            words_add(arena, frames, name);
    }
    return 0;
}

static void release(void *dwfl)
{
    dwfl_end(dwfl);
}

/* Files are opened before the process is held, and names found after. */
static struct stack_reader *open_reader(struct arena *arena, long id,
                                        struct error *error)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };
    /* With this set, libdw asks servers on the internet for symbols. */
    (void)unsetenv("DEBUGINFOD_URLS");
    Dwfl *dwfl = dwfl_begin(&callbacks);
    if (!dwfl) {
        error_set(error, "libdw: %s", dwfl_errmsg(-1));
        return NULL;
    }
    arena_defer(arena, release, dwfl);
    struct stack_reader *reader = ARENA_NEW(arena, struct stack_reader);
    *reader = (struct stack_reader){
        dwfl, dwfl_linux_proc_report(dwfl, (pid_t)id) == 0 &&
                  dwfl_report_end(dwfl, NULL, NULL) == 0 &&
                  dwfl_linux_proc_attach(dwfl, (pid_t)id, true) == 0};
    return reader;
}

const struct stacks_module stacks_module = {.open = open_reader, .read = read_stack};
