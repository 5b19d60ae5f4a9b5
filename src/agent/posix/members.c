#include "agent/posix/members.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "agent/posix/memory.h"
#include "base/clock.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/index.h"
#include "base/stream.h"
#include "model/setting.h"

/* Linux allows 6 MiB for arguments and environment together. */
enum { ENVIRONMENT_BYTES_MAX = 8 << 20 };

/* By then a child of a launcher has become the rank that it was forked for. */
enum { SETTLED_SECONDS = 5 };

/* Places in /proc/ID/stat, counted from the field after the name. */
enum {
    FIELD_STATE = 0,
    FIELD_PARENT = 1,
    FIELD_USER_TIME = 11,
    FIELD_SYSTEM_TIME = 12,
    FIELD_BORN = 19
};

/* These forbid tracing, and come and go with the user's logins and jobs. "res" is
 * LSF's. */
static const char bystanders[] =
    "sshd sshd-session dropbear sftp-server ssh-agent gpg-agent gnome-keyring-d "
    "systemd (sd-pam) screen ping res";

/* Users' programs have names such as "hydra_train.py", so these are not mere prefixes.
 */
static const char *const launcher_parts[] = {
    "mpirun",
    "mpirun.*",
    "mpirun_rsh",
    "mpiexec",
    "mpiexec.*",
    "orterun",
    "orted",
    "prte",
    "prted",
    "prterun",
    "hydra_pmi_proxy",
    "hydra_bstrap_pr",
    "pmi_proxy",
    "mpispawn",
    "palsd",
    "srun",
    "ssh",
    "slurmstepd",
    "rsh",
};

bool member_is_launcher(const struct member *member)
{
    for (size_t i = 0; i < COUNT_OF(launcher_parts); i++)
        if (text_glob(launcher_parts[i], member->name))
            return true;
    return false;
}

bool member_read(struct arena *arena, const char *folder, struct member *member)
{
    const char *text = file_value(arena, text_format(arena, "%s/stat", folder));
    const char *name = text ? strchr(text, '(') : NULL;
    const char *name_end = name ? strrchr(name, ')') : NULL;
    if (!name_end)
        return false;
    const struct words fields = words_split(arena, name_end + 1, " ");
    if (fields.count <= FIELD_BORN)
        return false;
    *member = (struct member){
        .id = strtol(text, NULL, 10),
        .parent = strtol(fields.items[FIELD_PARENT], NULL, 10),
        .name = text_slice(arena, name + 1, (size_t)(name_end - name - 1)),
        .state = fields.items[FIELD_STATE][0],
        .born = strtoll(fields.items[FIELD_BORN], NULL, 10),
        .ticks = strtoll(fields.items[FIELD_USER_TIME], NULL, 10) +
                 strtoll(fields.items[FIELD_SYSTEM_TIME], NULL, 10),
    };
    return true;
}

bool member_reread(struct arena *arena, const struct member *member, struct member *now)
{
    return member_read(arena, text_format(arena, "/proc/%ld", member->id), now) &&
           now->born == member->born;
}

struct process_ids member_children(struct arena *arena, const char *thread)
{
    const struct words numbers = words_split(
        arena, file_value(arena, text_format(arena, "%s/children", thread)), " ");
    struct process_ids children = {0};
    WORDS_EACH (number, &numbers)
        VEC_PUSH(arena, &children, strtol(number, NULL, 10));
    return children;
}

bool member_is_zombie(struct arena *arena, long id)
{
    struct member member;
    return member_read(arena, text_format(arena, "/proc/%ld", id), &member) &&
           member.state == 'Z';
}

long member_tracer(struct arena *arena, long id)
{
    static const char label[] = "\nTracerPid:";
    const char *status = file_value(arena, text_format(arena, "/proc/%ld/status", id));
    const char *line = status ? strstr(status, label) : NULL;
    return line ? strtol(line + strlen(label), NULL, 10) : 0;
}

bool member_is_held(struct arena *arena, const struct member *member)
{
    if (member->state != 't')
        return member->state == 'T';
    const long id = member_tracer(arena, member->id);
    struct member other;
    if (member_read(arena, text_format(arena, "/proc/%ld", id), &other))
        return !text_equal(other.name, "mpiwarden-agent");
    /* Its tracer has just let go, or is one that /proc does not show. */
    return member_reread(arena, member, &other) && other.state == 't';
}

/* This process and its ancestors, as their folders in /proc. */
static struct index lineage(struct arena *arena)
{
    struct index folders = {0};
    struct member member;
    for (long id = getpid(); id > 0; id = member.parent) {
        const char *folder = text_format(arena, "/proc/%ld", id);
        if (index_find(&folders, folder, NULL) || !member_read(arena, folder, &member))
            break;
        (void)index_add(arena, &folders, folder);
    }
    return folders;
}

static struct words read_environment(struct arena *arena, const char *path)
{
    struct words entries = {0};
    const char *bytes = NULL;
    size_t size = 0;
    if (file_read(arena, path, ENVIRONMENT_BYTES_MAX, &bytes, &size, NULL) == 0)
        for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
            words_add(arena, &entries, bytes + at);
    return entries;
}

/* Reads one of the user's processes. One whose main thread has exited shows as a zombie
 * without an environment, though its other threads run on. */
static bool read_own(struct arena *arena, const char *folder, struct member *member)
{
    struct stat status;
    if (stat(folder, &status) < 0 || status.st_uid != geteuid() ||
        !member_read(arena, folder, member))
        return false;
    const struct words paths =
        file_glob(arena, text_format(arena, "%s/%senviron", folder,
                                     member->state == 'Z' ? "task/*/" : ""));
    for (size_t i = 0; i < paths.count && !member->environment.count; i++)
        member->environment = read_environment(arena, paths.items[i]);
    return true;
}

static bool carries(const struct member *member, const char *id)
{
    return text_equal(environment_get(&member->environment, ID_VARIABLE), id) ||
           text_equal(environment_get(&member->environment, ID_ALIAS), id);
}

/* A kernel thread, or a process that has just ended, fails with another error. */
static bool is_hidden(struct arena *arena, const struct member *member)
{
    if (member->environment.count || member->state == 'Z')
        return false;
    int fd = file_open(text_format(arena, "/proc/%ld/environ", member->id));
    const bool forbidden = fd < 0 && errno == EACCES;
    stream_close(&fd);
    return forbidden;
}

/* Whether a shell or another job of the user's started it. An orphaned rank goes to
 * init, to systemd or to an ancestor that we share with its launcher. A launcher's
 * daemon that ssh started carries no id, so it may be the attempt's. */
static bool has_other_owner(struct arena *arena, const struct member *member,
                            const char *id, const struct index *ours)
{
    const char *folder = text_format(arena, "/proc/%ld", member->parent);
    struct member parent;
    return member->parent > 1 && !index_find(ours, folder, NULL) &&
           read_own(arena, folder, &parent) && parent.environment.count &&
           !carries(&parent, id) && !text_equal(parent.name, "systemd") &&
           (!member_is_launcher(&parent) ||
            environment_get(&parent.environment, ID_VARIABLE));
}

/* `born` counts clock ticks since boot, rounded down. */
static bool born_since(const struct member *member, double since)
{
    struct timespec up = {0};
    (void)clock_gettime(CLOCK_BOOTTIME, &up);
    const double age = (double)up.tv_sec + (double)up.tv_nsec / 1e9 -
                       (double)(member->born + 1) / (double)sysconf(_SC_CLK_TCK);
    return clock_steady() - age >= since;
}

/* A process that sets its title, as Perl's $0 and setproctitle do, writes over the
 * environment that /proc shows. */
static bool is_retitled(const struct member *member)
{
    WORDS_EACH (entry, &member->environment)
        if (!strchr(entry, '='))
            return true;
    return false;
}

struct search {
    struct arena *arena;
    struct attempt_mark mark;
    struct index ours;
    struct members *members;
};

static void consider(const struct search *search, const char *folder,
                     struct member member)
{
    struct arena *arena = search->arena;
    const struct attempt_mark mark = search->mark;
    struct members *members = search->members;
    const bool young = born_since(&member, mark.since);
    const bool retitled = is_retitled(&member);
    const bool hidden = young && is_hidden(arena, &member);
    const bool may_be_ours = (retitled || hidden) &&
                             !word_among(member.name, bystanders) &&
                             (carries(&member, mark.id) ||
                              !has_other_owner(arena, &member, mark.id, &search->ours));
    const bool recovered =
        retitled && may_be_ours &&
        memory_recover_environment(arena, member.id, &member.environment);

    if (carries(&member, mark.id))
        VEC_PUSH(arena, members, member);
    else if (young && may_be_ours && !recovered)
        members->doubt = text_format(
            arena, "process %ld (%s) %s, and may be a rank", member.id, member.name,
            hidden ? "may not be traced" : "has overwritten its environment");
    else if (!hidden && member.state != 'Z' && (young || isinf(mark.since)) &&
             !environment_get(&member.environment, ID_VARIABLE))
        VEC_PUSH(arena, &members->unmarked, member);
    else if (!born_since(&member, clock_steady() - SETTLED_SECONDS))
        (void)index_add(arena, &members->strangers, folder);
}

/* What a member has started with another environment, as by `env -i`, is one too. */
static void adopt_children(struct arena *arena, struct members *members)
{
    for (size_t parent = 0; parent < members->count; parent++)
        for (size_t i = 0; i < members->unmarked.count;) {
            struct member *child = &members->unmarked.items[i];
            if (child->parent != members->items[parent].id || is_hidden(arena, child)) {
                i++;
                continue;
            }
            VEC_PUSH(arena, members, *child);
            *child = members->unmarked.items[--members->unmarked.count];
        }
}

int members_find(struct arena *arena, struct attempt_mark mark,
                 const struct index *strangers, struct members *members,
                 struct error *error)
{
    if (!mark.id || !*mark.id)
        return error_set(error, "the attempt's id is empty");
    const struct search search = {arena, mark, lineage(arena), members};
    if (!search.ours.keys.count)
        return error_set(error, "cannot list processes: /proc is not readable");

    const struct words folders = file_glob(arena, "/proc/[0-9]*");
    WORDS_EACH (folder, &folders) {
        struct member member;
        if (strangers && index_find(strangers, folder, NULL))
            (void)index_add(arena, &members->strangers, folder);
        else if (!index_find(&search.ours, folder, NULL) &&
                 read_own(arena, folder, &member))
            consider(&search, folder, member);
    }
    adopt_children(arena, members);
    return 0;
}

void member_signal(struct arena *arena, const struct member *member, int number)
{
    /* Kernels before 5.3 have no pidfd, which leaves an instant after the check. */
    int handle = (int)syscall(SYS_pidfd_open, member->id, 0);
    struct member now;
    if (member_reread(arena, member, &now) &&
        (handle < 0 || syscall(SYS_pidfd_send_signal, handle, number, NULL, 0) < 0))
        (void)kill((pid_t)member->id, number);
    stream_close(&handle);
}
