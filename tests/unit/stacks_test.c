/* Merging the ranks' stacks. */
#include "judge/stacks.h"

#include "unit.h"

/* Each of the ";"-separated stacks is one rank's, outermost frame first. */
static struct ranks ranks_of(const char *stacks)
{
    struct ranks ranks = {0};
    const struct words each = words_split(arena, stacks, ";");
    WORDS_EACH (stack, &each)
        VEC_PUSH(arena, &ranks,
                 (struct rank){.rank = (int)ranks.count,
                               .frames = words_split(arena, stack, " ")});
    VEC_EACH (struct rank, rank, &ranks) {
        const bool in_mpi = rank_place_of(arena, &rank->frames).call != NULL;
        rank->activity = in_mpi               ? ACTIVITY_IN_MPI
                         : rank->frames.count ? ACTIVITY_COMPUTING
                                              : ACTIVITY_UNSEEN;
        rank->shared = "0";
        rank->node = "n1";
    }
    ck_assert_ptr_nonnull(ranks.items);
    return ranks;
}

static struct whereabouts merged(const char *stacks)
{
    const struct ranks ranks = ranks_of(stacks);
    return stacks_merge(arena, &ranks, 0, NULL);
}

START_TEST(names_the_odd_rank_and_its_call)
{
    const struct whereabouts found =
        merged("_start main PMPI_Alltoall poll;_start main PMPI_Alltoall "
               "PMPI_Waitall;_start main PMPI_Recv");
    ck_assert_str_eq(found.text,
                     "ranks 0-1 in MPI_Alltoall; rank 2 in MPI_Recv, from main");
    ck_assert(found.in_collective && !found.computing && !found.finalizing &&
              !found.held);
}

START_TEST(reads_fortran_names_and_keeps_callers_apart)
{
    ck_assert_str_eq(
        merged("main halo_ pmpi_wait_;main solve_ pmpi_wait__;main halo_ pmpi_wait_")
            .text,
        "ranks 0,2 in MPI_Wait, from halo_; rank 1 in MPI_Wait, from solve_");
}

START_TEST(a_job_that_only_reads_the_clock_is_computing)
{
    ck_assert_int_eq(merged("main solve;main PMPI_Wtime clock_gettime").computing, 2);
    ck_assert_int_eq(merged("main solve;main PMPI_Recv").computing, 1);
}

START_TEST(a_job_in_finalize_has_finished)
{
    ck_assert_int_eq(
        merged("main PMPI_Finalize;main PMPI_Finalize PMPI_Barrier").finalizing, 2);
    ck_assert_pstr_eq(merged("main PMPI_Send;main PMPI_Finalize").leavers,
                      "rank 1 on n1");
}

START_TEST(a_programs_own_function_is_no_mpi_call)
{
    ck_assert_str_eq(
        merged("main mpi_solve_;mpi_main ompi_mpi_finalize").text,
        "rank 0 outside MPI, in mpi_solve_; rank 1 in MPI_Finalize, from mpi_main");
}

START_TEST(says_why_a_rank_was_not_seen)
{
    struct ranks ranks = ranks_of(" ; ");
    ranks.items[0].trouble = ranks.items[1].trouble = "ptrace is denied";
    const struct whereabouts found = stacks_merge(arena, &ranks, 0, NULL);
    ck_assert_str_eq(found.text, "ranks 0-1 not seen (ptrace is denied)");
    ck_assert_int_eq(found.unseen, 2);
}

START_TEST(a_traced_rank_holds_the_job)
{
    struct ranks ranks = ranks_of("main PMPI_Bcast; ");
    ranks.items[1].state = RANK_TRACED;
    ck_assert(stacks_merge(arena, &ranks, 0, NULL).held);
}

START_TEST(ranks_on_one_node_need_no_network)
{
    struct ranks ranks = ranks_of("main PMPI_Bcast;main solve");
    ranks.items[0].node = ranks.items[1].node = "n1";
    ck_assert(stacks_merge(arena, &ranks, 0, NULL).on_one_node);
    ranks.items[1].node = "n2";
    ck_assert(!stacks_merge(arena, &ranks, 0, NULL).on_one_node);
}

START_TEST(a_rank_inside_mpi_may_not_be_waiting_for_its_peers)
{
    ck_assert_int_eq(
        merged("main PMPI_File_write_all;main PMPI_Comm_accept;main PMPI_Recv")
            .elsewhere,
        2);
    struct ranks ranks =
        ranks_of("main PMPI_Recv;main PMPI_Recv;main PMPI_Recv;main PMPI_Recv");
    ranks.items[0].threads_busy = true;
    ranks.items[1].traffic_hidden = true;
    ranks.items[2].shared = NULL;
    const struct whereabouts found = stacks_merge(arena, &ranks, 0, NULL);
    ck_assert_int_eq(found.elsewhere, 1);
    ck_assert_int_eq(found.unseen, 2);
}

START_TEST(ranks_are_missing_by_the_launchers_count_or_else_the_jobs)
{
    struct ranks ranks = ranks_of("main PMPI_Recv;main PMPI_Recv");
    ck_assert_int_eq(stacks_merge(arena, &ranks, 3, NULL).missing, 1);
    ranks.items[0].world = 5;
    ck_assert_int_eq(stacks_merge(arena, &ranks, 3, NULL).missing, 3);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_rank_inside_mpi_may_not_be_waiting_for_its_peers);
    tcase_add_test(tests, ranks_are_missing_by_the_launchers_count_or_else_the_jobs);
    tcase_add_test(tests, ranks_on_one_node_need_no_network);
    tcase_add_test(tests, names_the_odd_rank_and_its_call);
    tcase_add_test(tests, reads_fortran_names_and_keeps_callers_apart);
    tcase_add_test(tests, a_job_that_only_reads_the_clock_is_computing);
    tcase_add_test(tests, a_job_in_finalize_has_finished);
    tcase_add_test(tests, a_programs_own_function_is_no_mpi_call);
    tcase_add_test(tests, says_why_a_rank_was_not_seen);
    tcase_add_test(tests, a_traced_rank_holds_the_job);
}
