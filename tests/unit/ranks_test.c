/* Sweeping and inspecting real processes that the tests start. */
#include <math.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/posix/members.h"
#include "agent/posix/memory.h"
#include "agent/posix/starting.h"
#include "agent/posix/traffic.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "base/stream.h"
#include "base/system.h"
#include "model/setting.h"
#include "unit.h"

enum { PATIENCE = 20, UNUSED_USER = 54321 };

static struct written_files files; /* that inspections have found */

static void end(void *process)
{
    process_end(process, 0);
    process_close(process);
}

/* Runs a script until it has printed something. `cat` then stands for a rank: it lives
 * while the test holds its input open. */
static struct process *start(const char *id, const char *variable, const char *script)
{
    struct command command = {.path = "/bin/bash"};
    WORDS_ADD(arena, &command.argv, "bash", "-c", script);
    WORDS_ADD(arena, &command.env, text_format(arena, ID_VARIABLE "=%s", id), variable);
    const struct process_options options = {.input = PLUMB_PIPE, .output = PLUMB_PIPE};
    struct process *process = ARENA_NEW(arena, struct process);
    ck_assert_int_eq(process_start(&command, &options, process, NULL), 0);
    arena_defer(arena, end, process);
    char byte = '!';
    ck_assert_int_eq(stream_offer(process->input, &byte, 1, PATIENCE), 1);
    ck_assert_int_eq(stream_read(process->output, &byte, 1, PATIENCE), 1);
    return process;
}

static bool echoes(const struct process *process)
{
    char byte = '!';
    return stream_offer(process->input, &byte, 1, PATIENCE) == 1 &&
           stream_read(process->output, &byte, 1, PATIENCE) == 1;
}

static struct attempt_mark mark_of(const char *id)
{
    return (struct attempt_mark){id, INFINITY};
}

static struct ranks inspect(const char *id)
{
    struct ranks ranks = {0};
    ck_assert_int_eq(ranks_inspect(arena, mark_of(id), PATIENCE, &ranks, &files, NULL),
                     0);
    return ranks;
}

/* Yama lets only root trace a process that is not its descendant. */
static void assert_stack_has(const struct rank *rank, const char *frame)
{
    if (rank->trouble && geteuid() != 0)
        ck_assert_contains(rank->trouble, "ptrace_scope");
    else
        ck_assert_msg(words_contain(&rank->frames, frame), "no %s in \"%s\"", frame,
                      rank->trouble ? rank->trouble
                                    : words_join(arena, &rank->frames, " "));
}

START_TEST(a_sweep_ends_only_processes_with_the_id)
{
    const char *id = system_random_id(arena);
    struct process *ours = start(id, NULL, "exec cat");
    struct process *other = start(text_format(arena, "%s0", id), NULL, "exec cat");
    struct process *mention =
        start("x", text_format(arena, "OLD_" ID_VARIABLE "=%s", id), "exec cat");
    ck_assert_int_eq(ranks_sweep(mark_of(id), PATIENCE, NULL), 0);
    ck_assert(process_wait(ours, PATIENCE));
    ck_assert_int_eq(ours->status.signal, SIGTERM);
    ck_assert(echoes(other) && echoes(mention));
}
END_TEST

START_TEST(a_process_that_ignores_the_request_is_killed)
{
    const char *id = system_random_id(arena);
    struct process *process = start(id, NULL, "trap '' TERM; exec cat");
    ck_assert_int_eq(ranks_sweep(mark_of(id), 0.05, NULL), 0);
    ck_assert(process_wait(process, PATIENCE));
    ck_assert_int_eq(process->status.signal, SIGKILL);
}
END_TEST

START_TEST(an_empty_id_is_refused)
{
    struct error error;
    ck_assert_int_eq(ranks_sweep(mark_of(""), 0, &error), -1);
    ck_assert_contains(error.text, "empty");
}
END_TEST

START_TEST(ranks_come_in_order_and_run_on)
{
    const char *id = system_random_id(arena);
    const struct process *later = start(id, "PMI_RANK=10", "exec cat");
    const struct process *first = start(id, "PMI_RANK=2", "exec cat");
    start(id, NULL, "exec cat");
    start(id, "SLURM_PROCID=0", "exec cat");
    const struct ranks ranks = inspect(id);
    ck_assert_uint_eq(ranks.count, 2);
    ck_assert_int_eq(ranks.items[0].rank, 2);
    ck_assert_int_eq(ranks.items[1].rank, 10);
    assert_stack_has(&ranks.items[0], "__libc_start_main");
    ck_assert(echoes(first) && echoes(later));
}
END_TEST

START_TEST(a_wrapper_script_is_not_the_rank)
{
    const char *id = system_random_id(arena);
    start(id, "OMPI_COMM_WORLD_RANK=3", "cat; true");
    const struct ranks ranks = inspect(id);
    ck_assert_uint_eq(ranks.count, 1);
    assert_stack_has(&ranks.items[0], "cat");
}
END_TEST

START_TEST(a_launchers_daemon_is_not_a_rank)
{
    const char *id = system_random_id(arena);
    start(id, "SLURM_PROCID=1", "printf orted >/proc/$$/comm; echo; read -r");
    ck_assert_uint_eq(inspect(id).count, 0);
}
END_TEST

START_TEST(a_stopped_rank_is_reported_and_stays_stopped)
{
    const char *id = system_random_id(arena);
    const struct process *process = start(id, "PMIX_RANK=0", "exec cat");
    ck_assert_int_eq(kill((pid_t)process->id, SIGSTOP), 0);
    for (int look = 0; look < 2; look++) {
        while (!process_is_stopped(process))
            clock_pause(0.001);
        ck_assert_int_eq(inspect(id).items[0].state, RANK_STOPPED);
    }
}
END_TEST

START_TEST(a_rank_under_a_debugger_is_left_alone)
{
    const char *id = system_random_id(arena);
    const struct process *process = start(id, "PMI_RANK=0", "exec cat");
    ck_assert_int_eq(ptrace(PTRACE_SEIZE, (pid_t)process->id, NULL, NULL), 0);
    const struct rank rank = inspect(id).items[0];
    ck_assert_int_eq(rank.state, RANK_TRACED);
    ck_assert_contains(rank.trouble, "debugger");
    ck_assert_int_eq(kill((pid_t)process->id, SIGKILL), 0);
}
END_TEST

static struct member member_of(const struct process *process)
{
    struct member member;
    ck_assert(
        member_read(arena, text_format(arena, "/proc/%ld", process->id), &member));
    return member;
}

START_TEST(an_agent_that_reads_a_stack_is_no_debugger)
{
    const struct process *process = start("x", "PMI_RANK=0", "exec cat");
    const pid_t id = (pid_t)process->id;
    ck_assert_int_eq(ptrace(PTRACE_SEIZE, id, NULL, NULL), 0);
    ck_assert_int_eq(ptrace(PTRACE_INTERRUPT, id, NULL, NULL), 0);
    ck_assert_int_eq(waitpid(id, NULL, 0), id);
    const struct member traced = member_of(process);
    ck_assert_int_eq(prctl(PR_SET_NAME, "gdb"), 0);
    ck_assert(member_is_held(arena, &traced));
    ck_assert_int_eq(prctl(PR_SET_NAME, "mpiwarden-agent"), 0);
    ck_assert(!member_is_held(arena, &traced));

    /* The agent may let go between two readings. */
    ck_assert_int_eq(ptrace(PTRACE_DETACH, id, NULL, NULL), 0);
    ck_assert(!member_is_held(arena, &traced));

    ck_assert_int_eq(kill(id, SIGSTOP), 0);
    ck_assert_int_eq(waitpid(id, NULL, WUNTRACED), id);
    const struct member stopped = member_of(process);
    ck_assert(member_is_held(arena, &stopped));
    ck_assert_int_eq(kill(id, SIGKILL), 0);
}
END_TEST

/* Nothing is hidden from root, so root becomes another user first. */
static struct process start_untraceable(const char *name)
{
    ck_assert(geteuid() != 0 || setuid(UNUSED_USER) == 0);
    ck_assert(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NAME, name) == 0);
    const struct process child = {.id = fork()};
    if (child.id == 0)
        _exit(prctl(PR_SET_PDEATHSIG, SIGKILL) || pause());
    return child;
}

START_TEST(a_young_process_that_hides_its_environment_may_be_a_rank)
{
    struct attempt_mark mark = {system_random_id(arena), clock_steady()};
    struct ranks ranks = {0};
    struct error error;
    start_untraceable("sshd");
    ck_assert_int_eq(ranks_inspect(arena, mark, PATIENCE, &ranks, &files, &error), 0);

    struct process hidden = start_untraceable("solver");
    ck_assert_int_eq(ranks_inspect(arena, mark, PATIENCE, &ranks, &files, &error), -1);
    ck_assert_contains(error.text, "(solver) may not be traced");
    ck_assert_int_eq(ranks_sweep(mark, 0, &error), -1);
    ck_assert_contains(error.text, "(solver) may not be traced");
    ck_assert(!process_wait(&hidden, 0));

    mark.since = clock_steady();
    ck_assert_int_eq(ranks_sweep(mark, 0, &error), 0);
}
END_TEST

/* They are root's, start at any time, and have no environment to read. */
START_TEST(a_kernel_thread_is_no_hidden_rank)
{
    const struct attempt_mark since_boot = {system_random_id(arena), 0};
    struct members members = {0};
    ck_assert_int_eq(members_find(arena, since_boot, NULL, &members, NULL), 0);
    const long id =
        members.doubt ? strtol(strchr(members.doubt, ' '), NULL, 10) : getpid();
    const char *command =
        file_value(arena, text_format(arena, "/proc/%ld/cmdline", id));
    ck_assert_msg(!text_equal(command, ""), "%s", members.doubt);
}
END_TEST

/* A program that may be run but not read hides its environment. */
START_TEST(a_hidden_process_is_a_rank_only_if_its_parent_is_the_attempts)
{
    ck_assert(geteuid() != 0 || setuid(UNUSED_USER) == 0);
    const struct attempt_mark mark = {system_random_id(arena), clock_steady()};
    const char *other = system_random_id(arena);
    start(other, NULL,
          "d=$(mktemp -d -p /tmp) && install -m 111 /bin/cat $d/solver && "
          "{ $d/solver <&0 & }; "
          "until [ $(</proc/$!/comm) = solver ]; do :; done; rm -rf $d; wait");
    struct ranks ranks = {0};
    struct error error;
    ck_assert_int_eq(ranks_inspect(arena, mark, PATIENCE, &ranks, &files, &error), 0);
    ck_assert_int_eq(ranks_inspect(arena, (struct attempt_mark){other, mark.since},
                                   PATIENCE, &ranks, &files, &error),
                     -1);
    ck_assert_contains(error.text, "(solver) may not be traced");
}
END_TEST

START_TEST(a_rank_that_rewrites_its_title_is_found_and_ended)
{
    const char *id = system_random_id(arena);
    const char *script =
        "exec perl -e '$0 = \"x\"; $| = 1; print $b while sysread STDIN, $b, 1'";
    struct process *ours = start(id, "PMI_RANK=4", script);
    const struct process *other = start(system_random_id(arena), "PMI_RANK=5", script);
    ck_assert_lacks(
        file_value(arena, text_format(arena, "/proc/%ld/environ", ours->id)), "=");
    struct ranks ranks = {0};
    struct error error;
    const struct attempt_mark mark = {id, clock_steady() - 60};
    if (ranks_inspect(arena, mark, PATIENCE, &ranks, &files, &error) < 0 &&
        geteuid() != 0) {
        ck_assert_contains(error.text, "has overwritten its environment"); /* Yama */
        return;
    }
    ck_assert_uint_eq(ranks.count, 1);
    ck_assert_int_eq(ranks.items[0].rank, 4);
    (void)ranks_sweep(mark_of(id), PATIENCE, NULL);
    ck_assert(process_wait(ours, PATIENCE) && echoes(other));
}

START_TEST(a_ranks_child_without_an_environment_is_ended_too)
{
    const char *id = system_random_id(arena);
    struct process *process = start(id, NULL, "trap '' TERM; env -i /bin/cat; true");
    char byte;
    ck_assert_int_eq(ranks_sweep(mark_of(id), 0, NULL), 0);
    ck_assert_int_eq(stream_read(process->output, &byte, 1, PATIENCE), 0);
}

START_TEST(only_files_that_are_open_for_writing_are_told)
{
    const char *id = system_random_id(arena);
    const char *input = scratch_file("input", "1");
    start(id, "PMI_RANK=0",
          text_format(arena, "exec 3<%s 4>>%s.out 5>%s.gone; rm %s.gone; exec cat",
                      input, input, input, input));
    inspect(id);
    size_t here = 0;
    VEC_EACH (const struct written_file, file, &files)
        if (text_has(file->path, input) && ++here)
            ck_assert(text_ends_with(file->path, "/input.out") && file->held);
    ck_assert_uint_eq(here, 1);
}

START_TEST(a_busy_rank_is_told_from_one_that_sleeps)
{
    const char *id = system_random_id(arena);
    start(id, "PMI_RANK=0", "echo; while :; do :; done");
    start(id, "PMI_RANK=1", "exec cat");
    const struct ranks ranks = inspect(id);
    if (geteuid() != 0 && ranks.items[0].trouble)
        return; /* Yama */
    ck_assert_int_eq(ranks.items[0].activity, ACTIVITY_COMPUTING);
    ck_assert_int_eq(ranks.items[1].activity, ACTIVITY_ASLEEP);
}

START_TEST(a_rank_computes_while_its_child_or_another_thread_does)
{
    static const char *const scripts[] = {
        "(echo; while :; do :; done) & wait",
        "( (echo; while :; do :; done) & wait) & wait",
        "exec perl -Mthreads -e 'async { syswrite STDOUT, 1; 1 while 1 }->join'",
    };
    const char *id = system_random_id(arena);
    start(id, "PMI_RANK=0", scripts[_i]);
    const struct rank rank = inspect(id).items[0];
    ranks_halt(mark_of(id));
    if (geteuid() == 0 || !rank.trouble)
        ck_assert_int_eq(rank.activity, ACTIVITY_COMPUTING);
}

/* A child of the main thread, such as a wrapper's tee, holds nothing up. */
START_TEST(another_thread_is_busy_while_it_has_a_child)
{
    const char *id = system_random_id(arena);
    start(id, "PMI_RANK=0", "exec perl -Mthreads -e 'async { system q(cat) }->join'");
    start(id, "PMI_RANK=1", "exec perl -e 'system q(cat)'");
    start(id, "PMI_RANK=2",
          "exec perl -Mthreads -e 'async { $z = fork or exec q(true); "
          "1 until `cat /proc/$z/stat` =~ / Z /; syswrite STDOUT, 1; sleep }->join'");
    const struct ranks ranks = inspect(id);
    if (geteuid() != 0 && ranks.items[0].trouble)
        return; /* Yama */
    ck_assert(ranks.items[0].threads_busy && !ranks.items[1].threads_busy);
    ck_assert(!ranks.items[2].threads_busy);
    ck_assert_int_eq(ranks.items[0].activity, ACTIVITY_ASLEEP);
}

START_TEST(a_file_in_memory_is_told_unless_it_is_a_librarys_segment)
{
    const char *id = system_random_id(arena);
    const char *folder = text_format(arena, "/dev/shm/torch_%s", id);
    const char *own = text_format(arena, "%s/steps", folder);
    ck_assert_int_eq(mkdir(folder, S_IRWXU), 0);
    const char *segment = text_format(arena, "/dev/shm/vader_segment.%s", id);
    start(id, "PMI_RANK=0",
          text_format(arena, "exec 3<>%s 4<>%s; exec cat", own, segment));
    inspect(id);
    ck_assert(remove(own) == 0 && remove(folder) == 0 && remove(segment) == 0);
    size_t here = 0;
    VEC_EACH (const struct written_file, file, &files)
        if (text_has(file->path, id) && ++here)
            ck_assert_str_eq(file->path, own);
    ck_assert_uint_eq(here, 1);
}

/* The list of members lacks what /proc hides, and what runs as another user. */
START_TEST(a_launcher_with_a_child_that_is_no_member_may_have_started_a_rank)
{
    const char *id = system_random_id(arena);
    start(id, NULL,
          _i ? "exec perl -e '$z = fork or exit; 1 until `cat /proc/$z/stat` =~ / Z /; "
               "exec q(cat)'"
             : ID_VARIABLE "=other cat; true");
    struct members members = {0};
    ck_assert_int_eq(members_find(arena, mark_of(id), NULL, &members, NULL), 0);
    ck_assert_uint_eq(members.count, 1);
    ck_assert_int_eq(starting_look(arena, &(struct vigil){0}, &members, PATIENCE),
                     _i ? STARTING_BUSY : STARTING_UNCLEAR);
}

START_TEST(a_rank_whose_call_would_fail_is_not_held)
{
    const char *id = system_random_id(arena);
    struct process *process =
        start(id, "PMI_RANK=0",
              text_format(arena,
                          "exec perl -e 'syswrite STDOUT, 1; $set = pack q(Q), 1; "
                          "syscall %d, $set, 0, 0, 8'",
                          SYS_rt_sigtimedwait));
    const char *path = text_format(arena, "/proc/%ld/stat", process->id);
    while (!text_has(file_value(arena, path), ") S "))
        clock_pause(0.001);
    const struct rank rank = inspect(id).items[0];
    if (geteuid() == 0 || !rank.trouble)
        ck_assert(rank.activity == ACTIVITY_ASLEEP &&
                  words_contain(&rank.frames, "a system call"));
    ck_assert(!process_wait(process, 0.05));
}

START_TEST(a_halt_lets_no_handler_run)
{
    const char *id = system_random_id(arena);
    struct process *process =
        start(id, "PMI_RANK=0", "trap 'exit 3' TERM; echo; read -r");
    ranks_halt(mark_of(id));
    ck_assert(process_wait(process, PATIENCE));
    ck_assert_int_eq(process->status.signal, SIGKILL);
}

START_TEST(the_digest_follows_shared_memory_and_touches_no_new_page)
{
    enum { BYTES = 1 << 20 };
    const int fd = memfd_create("segment", 0);
    ck_assert_int_eq(ftruncate(fd, BYTES), 0);
    volatile char *segment =
        mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    uint64_t digests[3];
    struct stat status;
    segment[0] = 1;
    const bool read = memory_shared_digest(getpid(), &digests[0]) &&
                      memory_shared_digest(getpid(), &digests[1]);
    segment[9] = 1;
    ck_assert(memory_shared_digest(getpid(), &digests[2]) && read);
    ck_assert(digests[0] == digests[1] && digests[1] != digests[2]);
    ck_assert(fstat(fd, &status) == 0 && status.st_blocks * 512 < BYTES / 4);
}

static bool busy_node_counts_for(int socket)
{
    struct census census = {0};
    struct stat status;
    ck_assert_int_eq(fstat(socket, &status), 0);
    index_add(arena, &census.sockets,
              text_format(arena, "socket:[%llu]", (unsigned long long)status.st_ino));
    return traffic_tcp_moved(arena, &census, (struct node_traffic){0},
                             (struct node_traffic){.tcp_segments = 1000});
}

START_TEST(a_nodes_tcp_traffic_counts_only_for_ranks_with_a_connection)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    int local[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, local), 0);
    ck_assert(bind(listener, (struct sockaddr *)&address, size) == 0 &&
              listen(listener, 1) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &size) == 0 &&
              connect(client, (struct sockaddr *)&address, size) == 0);
    ck_assert(busy_node_counts_for(client));
    ck_assert(!busy_node_counts_for(listener));
    ck_assert(!busy_node_counts_for(local[0]));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_nodes_tcp_traffic_counts_only_for_ranks_with_a_connection);
    tcase_add_test(tests, a_rank_that_rewrites_its_title_is_found_and_ended);
    tcase_add_test(tests, a_ranks_child_without_an_environment_is_ended_too);
    tcase_add_test(tests, only_files_that_are_open_for_writing_are_told);
    tcase_add_test(tests, a_busy_rank_is_told_from_one_that_sleeps);
    tcase_add_loop_test(tests, a_rank_computes_while_its_child_or_another_thread_does,
                        0, 3);
    tcase_add_test(tests, another_thread_is_busy_while_it_has_a_child);
    tcase_add_test(tests, a_file_in_memory_is_told_unless_it_is_a_librarys_segment);
    tcase_add_loop_test(
        tests, a_launcher_with_a_child_that_is_no_member_may_have_started_a_rank, 0, 2);
    tcase_add_test(tests, a_rank_whose_call_would_fail_is_not_held);
    tcase_add_test(tests, a_halt_lets_no_handler_run);
    tcase_add_test(tests, the_digest_follows_shared_memory_and_touches_no_new_page);
    tcase_add_test(tests, a_kernel_thread_is_no_hidden_rank);
    tcase_add_test(tests, a_young_process_that_hides_its_environment_may_be_a_rank);
    tcase_add_test(tests,
                   a_hidden_process_is_a_rank_only_if_its_parent_is_the_attempts);
    tcase_add_test(tests, a_sweep_ends_only_processes_with_the_id);
    tcase_add_test(tests, a_process_that_ignores_the_request_is_killed);
    tcase_add_test(tests, an_empty_id_is_refused);
    tcase_add_test(tests, ranks_come_in_order_and_run_on);
    tcase_add_test(tests, a_wrapper_script_is_not_the_rank);
    tcase_add_test(tests, a_launchers_daemon_is_not_a_rank);
    tcase_add_test(tests, a_stopped_rank_is_reported_and_stays_stopped);
    tcase_add_test(tests, a_rank_under_a_debugger_is_left_alone);
    tcase_add_test(tests, an_agent_that_reads_a_stack_is_no_debugger);
}
