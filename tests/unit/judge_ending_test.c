/* When the judge ends a job, and each reason for which it spares one. */
#include "timeline.h"

enum { HOUR = 3600 };

#define DEAD_LINK WAITS, .link_dead = true, .path_broken = true

static struct outcome assert_spared(const struct story *story, const char *reason)
{
    const struct outcome outcome = play(story);
    ck_assert_double_eq(outcome.ended_at, 0);
    ck_assert_int_eq(outcome.code, 0);
    ck_assert_contains(buffer_text(&outcome.spared), reason);
    return outcome;
}

START_TEST(a_job_whose_ranks_move_is_never_looked_at)
{
    const struct story story = story_create(HOUR);
    const struct outcome outcome = play(&story);
    ck_assert_int_eq(outcome.counts[ACTION_OBSERVE], 1);
    ck_assert_int_eq(outcome.counts[ACTION_TEST] + outcome.counts[ACTION_INSPECT] +
                         outcome.counts[ACTION_SAY],
                     0);
}

START_TEST(a_short_job_gets_no_observers)
{
    const struct story story = story_create(4);
    ck_assert_int_eq(play(&story).counts[ACTION_OBSERVE], 0);
}

START_TEST(a_dead_link_ends_a_job_after_the_grace_whatever_it_prints)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, DEAD_LINK, .prints = _i);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 25, 27);
    ck_assert_said(outcome, "n1 -> n2 on eth1 has delivered nothing");
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 2);
    ck_assert(words_contain(&outcome.broken, "10.2.0.0/24"));
}

START_TEST(a_dead_link_needs_no_stacks)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, DEAD_LINK, .untraceable = true);
    ck_assert_between(play(&story).ended_at, 25, 27);
}

START_TEST(a_link_whose_path_passes_its_test_gets_tcps_next_try)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, DEAD_LINK);
    THEN(&story, 19, WAITS, .link_dead = true);
    ck_assert_between(play(&story).ended_at, 31, 32);
    THEN(&story, 31, MOVES);
    assert_spared(&story, "its ranks move data");
}

START_TEST(a_blocked_job_gets_as_long_as_it_has_worked)
{
    struct story story = story_create(HOUR);
    THEN(&story, 100, DEAD_LINK);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.told_at, 120, 121);
    ck_assert_said(outcome, "will be ended and run again");
    ck_assert_between(outcome.ended_at, 200, 202);
}

START_TEST(patience_caps_the_wait)
{
    struct story story = story_create(3 * HOUR);
    story.terms.restartable = true;
    THEN(&story, HOUR, DEAD_LINK);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, HOUR + 960, HOUR + 962);
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 2);
}

START_TEST(without_a_relaunch_to_follow_a_job_gets_all_the_patience)
{
    struct story story = story_create(HOUR);
    story.prospect.altered = "input.dat";
    THEN(&story, 5, DEAD_LINK);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.told_at, 25, 26);
    ck_assert_said(outcome, "\"input.dat\" was there before");
    ck_assert_between(outcome.ended_at, 965, 967);
    ck_assert_int_eq(outcome.code, 124);
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 1);
    ck_assert_int_gt(outcome.counts[ACTION_REMEMBER], 0);
}

START_TEST(the_wait_goes_on_when_tcp_gives_up)
{
    struct story story = story_create(HOUR);
    story.prospect.altered = "input.dat";
    THEN(&story, 5, DEAD_LINK);
    THEN(&story, 930, WAITS, .path_broken = true);
    ck_assert_between(play(&story).ended_at, 965, 975);
}

START_TEST(an_outage_of_every_network_is_ridden_out_and_forgotten)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, DEAD_LINK, .dark = true);
    THEN(&story, 800, MOVES, .link_dead = true);
    THEN(&story, 805, MOVES);
    const struct outcome outcome = assert_spared(&story, "no relaunch could follow");
    ck_assert_between(outcome.told_at, 25, 26);
    ck_assert_int_eq(outcome.counts[ACTION_FORGET], 1);
    ck_assert_lacks(buffer_text(&outcome.said), "still move data");
}

START_TEST(an_outage_shorter_than_the_grace_passes_without_a_word)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, DEAD_LINK);
    THEN(&story, 23, MOVES);
    ck_assert_double_eq(assert_spared(&story, "its ranks move data").told_at, 0);
}

START_TEST(waiting_ranks_on_a_broken_path_are_blocked_whatever_they_print)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, WAITS, .path_broken = true, .prints = _i);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 24, 27);
    ck_assert_said(outcome, "every rank waits inside MPI, and eth1 is broken on n2");
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 2);
}

START_TEST(waiting_ranks_after_a_fatal_error_are_blocked)
{
    struct story story = story_create(HOUR);
    story.terms.spans_nodes = _i;
    story.words = mpi_words(CAUSE_MEM_REGISTRATION, "ibv_reg_mr failed");
    THEN(&story, 1, WAITS, .fatal = true, .prints = true);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 20, 23);
    ck_assert_said(outcome, "after: ibv_reg_mr failed");
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 2);
}

START_TEST(a_job_that_has_lost_a_rank_is_ended_after_the_grace_however_long_it_ran)
{
    struct story story = story_create(2 * HOUR);
    THEN(&story, HOUR, WAITS, .rank_gone = true);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, HOUR + 19, HOUR + 22);
    ck_assert_said(outcome, "rank 1 on n2 is gone");
    ck_assert_int_eq(outcome.code, 124);
}

START_TEST(a_rank_that_has_left_by_an_exception_is_named_with_it)
{
    struct story story = story_create(HOUR);
    story.terms.spans_nodes = _i;
    story.words = mpi_words(CAUSE_APP, "another line");
    story.words.exception = "KeyError: 'x'";
    THEN(&story, 2, WAITS, .rank_left = true, .exception = true);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 21, 24);
    ck_assert_said(outcome, "rank 1 on n2 has left by an exception, and the others "
                            "only wait: KeyError: 'x'");
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 1);
}

START_TEST(a_silent_node_is_given_all_the_patience)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, WAITS, .dark = true);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 964, 990);
    ck_assert_said(outcome, "n2 cannot be reached");
}

static const struct {
    struct phase phase;
    const char *reason;
} spared[] = {
    {{5, COMPUTES, .fatal = true}, "a rank is computing"},
    {{5, COMPUTES, .path_broken = true}, "a rank is computing"},
    {{5, COMPUTES, .link_dead = true, .path_broken = true}, "a rank is computing"},
    {{5, COMPUTES, .rank_gone = true}, "a rank is computing"},
    {{5, COMPUTES, .rank_left = true, .exception = true}, "a rank is computing"},
    {{5, SLEEPS, .path_broken = true}, "not all its ranks wait inside MPI"},
    {{5, MOVES, .link_dead = true, .path_broken = true}, "still move data"},
    {{5, MOVES_IN_SHM, .path_broken = true, .fatal = true}, "its ranks move data"},
    {{5, MOVES_IN_SHM, .link_dead = true}, "its ranks move data"},
    {{5, WAITS, .login_fails = true}, "a failed login says nothing"},
    {{5, WAITS, .path_broken = true, .untraceable = true},
     "not all its ranks can be seen"},
    {{5, WAITS, .fatal = true, .untraceable = true}, "not all its ranks can be seen"},
    {{5, WAITS, .path_broken = true, .doubtful = true}, "a hidden process"},
    {{5, WAITS, .all_gone = true}, "its launcher may be finishing"},
    {{5, WAITS, .rank_left = true}, "nothing that it uses is found broken"},
    {{5, WAITS, .exception = true}, "nothing that they use is found broken"},
    {{5, WAITS, .unobserved = true}, "nothing that it uses is found broken"},
    {{5, STARTS, .path_broken = true}, "yet to start"},
    {{5, FINALIZES, .link_dead = true, .path_broken = true}, "its work is done"},
    {{5, FINALIZES, .rank_gone = true}, "its work is done"},
    {{5, STOPPED, .path_broken = true, .unobserved = true}, "a rank is stopped"},
    {{5, STOPPED, .link_dead = true, .path_broken = true}, ""},
    {{5, DEAD_LINK, .suspended = true}, ""},
    {{5, DEAD_LINK, .interruption = 15}, ""},
};

START_TEST(anything_else_is_left_alone_and_looked_at_ever_more_seldom)
{
    struct story story = story_create(HOUR);
    story.words = mpi_words(CAUSE_CONN_RESET, "writev failed");
    VEC_PUSH(arena, &story.phases, spared[_i].phase);
    const struct outcome outcome = assert_spared(&story, spared[_i].reason);
    ck_assert_int_le(outcome.counts[ACTION_READ], 16);
}

START_TEST(a_fault_beside_a_job_that_is_spared_is_told_once)
{
    struct story story = story_create(500);
    THEN(&story, 5, WAITS, .path_broken = true, .untraceable = true);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.told_at, 24, 26);
    ck_assert_said(outcome, "eth1 is broken on n2; it is left running");
    ck_assert_int_eq(outcome.counts[ACTION_SAY], 1);
}

START_TEST(no_rank_is_held_until_the_job_looks_stuck)
{
    struct story story = story_create(500);
    THEN(&story, 5, COMPUTES);
    const struct outcome outcome = play(&story);
    ck_assert_int_gt(outcome.counts[ACTION_TEST], 0);
    ck_assert_int_eq(outcome.counts[ACTION_INSPECT], 0);
}

START_TEST(a_job_that_prints_while_a_rank_sleeps_is_not_surveyed)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, SLEEPS, .prints = true);
    ck_assert_int_eq(play(&story).counts[ACTION_TEST], 0);
}

START_TEST(an_error_that_the_ranks_have_outlived_ends_nothing)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, MOVES, .fatal = true);
    THEN(&story, 60, WAITS);
    assert_spared(&story, "nothing that it uses is found broken");
}

START_TEST(shared_memory_that_changed_between_two_looks_is_movement)
{
    struct story story = story_create(33);
    THEN(&story, 5, WAITS, .path_broken = true);
    THEN(&story, 19, MOVES_IN_SHM, .path_broken = true);
    THEN(&story, 20, WAITS, .path_broken = true);
    assert_spared(&story, "its ranks move data");
}

START_TEST(one_nodes_ranks_need_no_path)
{
    struct story story = story_create(HOUR);
    story.terms.spans_nodes = false;
    THEN(&story, 1, WAITS, .path_broken = true);
    ck_assert_int_eq(assert_spared(&story, "nothing that they use").counts[ACTION_TEST],
                     0);
}

START_TEST(a_job_that_is_only_observed_is_never_touched)
{
    struct story story = story_create(HOUR);
    story.terms.observing = true;
    THEN(&story, 5, DEAD_LINK);
    ck_assert_double_eq(assert_spared(&story, "").told_at, 0);
}

START_TEST(a_stall_is_reported_at_each_doubling_and_ends_a_job_only_if_asked)
{
    struct story story = story_create(1500);
    THEN(&story, 5, WAITS);
    const struct outcome outcome = assert_spared(&story, "");
    ck_assert_int_eq(outcome.counts[ACTION_SAY], 2);
    ck_assert_said(outcome,
                   "quiet for 10 min, and nothing is found broken: the stacks");
    story.terms.on_stall = ON_STALL_END;
    ck_assert_between(play(&story).ended_at, 604, 610);
    story.terms.on_stall = ON_STALL_RETRY;
    ck_assert_int_eq(play(&story).counts[ACTION_LAUNCH], 2);
}

START_TEST(a_job_that_prints_or_uses_shared_memory_has_not_stalled)
{
    struct story story = story_create(HOUR);
    story.terms.on_stall = ON_STALL_END;
    THEN(&story, 5, _i ? MOVES_IN_SHM : SLEEPS, .prints = !_i);
    assert_spared(&story, "");
}

START_TEST(a_launcher_that_hangs_after_a_fatal_error_ended_all_ranks_is_ended)
{
    struct story story = story_create(HOUR);
    story.words = mpi_words(CAUSE_APP, "MPI_ABORT");
    THEN(&story, 5, WAITS, .all_gone = true, .fatal = true);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 24, 27);
    ck_assert_said(outcome, "its ranks are gone, after: MPI_ABORT");
}

START_TEST(a_job_is_not_ended_early_for_a_relaunch_that_no_sweep_could_allow)
{
    struct story story = story_create(500);
    THEN(&story, 5, DEAD_LINK, .doubtful = true);
    assert_spared(&story, "could not be confirmed (a hidden process)");
    story.phases.items[0] = (struct phase){5, DEAD_LINK, .login_fails = true};
    assert_spared(&story, "n2 cannot be reached, so the end of its ranks");
}

START_TEST(a_rank_that_an_observer_sees_stopped_spares_a_job_to_the_last_second)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, DEAD_LINK);
    THEN(&story, 25, STOPPED, .link_dead = true, .path_broken = true,
         .untraceable = true);
    ck_assert_int_le(assert_spared(&story, "it is stopped").counts[ACTION_INSPECT], 2);
}

START_TEST(a_job_is_blocked_only_from_when_it_was_last_seen_computing)
{
    struct story story = story_create(HOUR);
    THEN(&story, 5, COMPUTES, .link_dead = true, .path_broken = true);
    THEN(&story, 40, DEAD_LINK);
    story.terms.window = 20;
    const struct outcome outcome = play(&story);
    ck_assert_said(outcome, "past retry.window");
}

START_TEST(waiting_ranks_must_be_seen_whole_twice)
{
    struct story story = story_create(HOUR);
    story.terms.patience = 20;
    THEN(&story, 5, DEAD_LINK, .doubtful = true);
    THEN(&story, 20, WAITS, .path_broken = true);
    ck_assert_int_eq(play(&story).counts[ACTION_INSPECT], 3);
}

START_TEST(observers_that_fail_are_started_again_a_few_times)
{
    struct story story = story_create(HOUR);
    THEN(&story, 10, MOVES, .unobserved = true);
    ck_assert_int_eq(assert_spared(&story, "").counts[ACTION_OBSERVE], 3);
}

START_TEST(a_job_under_a_debugger_has_not_stalled)
{
    struct story story = story_create(HOUR);
    story.terms.on_stall = ON_STALL_END;
    THEN(&story, 5, STOPPED, .unobserved = true);
    assert_spared(&story, "under a debugger");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests,
                   a_launcher_that_hangs_after_a_fatal_error_ended_all_ranks_is_ended);
    tcase_add_test(tests,
                   a_job_is_not_ended_early_for_a_relaunch_that_no_sweep_could_allow);
    tcase_add_test(
        tests, a_rank_that_an_observer_sees_stopped_spares_a_job_to_the_last_second);
    tcase_add_test(tests, a_job_is_blocked_only_from_when_it_was_last_seen_computing);
    tcase_add_test(tests, waiting_ranks_must_be_seen_whole_twice);
    tcase_add_test(tests, observers_that_fail_are_started_again_a_few_times);
    tcase_add_test(tests, a_job_under_a_debugger_has_not_stalled);
    tcase_add_test(tests, a_job_whose_ranks_move_is_never_looked_at);
    tcase_add_test(tests, a_short_job_gets_no_observers);
    tcase_add_loop_test(
        tests, a_dead_link_ends_a_job_after_the_grace_whatever_it_prints, 0, 2);
    tcase_add_test(tests, a_dead_link_needs_no_stacks);
    tcase_add_test(tests, a_link_whose_path_passes_its_test_gets_tcps_next_try);
    tcase_add_test(tests, a_blocked_job_gets_as_long_as_it_has_worked);
    tcase_add_test(tests, patience_caps_the_wait);
    tcase_add_test(tests, without_a_relaunch_to_follow_a_job_gets_all_the_patience);
    tcase_add_test(tests, the_wait_goes_on_when_tcp_gives_up);
    tcase_add_test(tests, an_outage_of_every_network_is_ridden_out_and_forgotten);
    tcase_add_test(tests, an_outage_shorter_than_the_grace_passes_without_a_word);
    tcase_add_loop_test(
        tests, waiting_ranks_on_a_broken_path_are_blocked_whatever_they_print, 0, 2);
    tcase_add_loop_test(tests, waiting_ranks_after_a_fatal_error_are_blocked, 0, 2);
    tcase_add_test(
        tests, a_job_that_has_lost_a_rank_is_ended_after_the_grace_however_long_it_ran);
    tcase_add_loop_test(tests, a_rank_that_has_left_by_an_exception_is_named_with_it, 0,
                        2);
    tcase_add_test(tests, a_silent_node_is_given_all_the_patience);
    tcase_add_loop_test(tests,
                        anything_else_is_left_alone_and_looked_at_ever_more_seldom, 0,
                        COUNT_OF(spared));
    tcase_add_test(tests, a_fault_beside_a_job_that_is_spared_is_told_once);
    tcase_add_test(tests, no_rank_is_held_until_the_job_looks_stuck);
    tcase_add_test(tests, a_job_that_prints_while_a_rank_sleeps_is_not_surveyed);
    tcase_add_test(tests, an_error_that_the_ranks_have_outlived_ends_nothing);
    tcase_add_test(tests, shared_memory_that_changed_between_two_looks_is_movement);
    tcase_add_test(tests, one_nodes_ranks_need_no_path);
    tcase_add_test(tests, a_job_that_is_only_observed_is_never_touched);
    tcase_add_test(tests,
                   a_stall_is_reported_at_each_doubling_and_ends_a_job_only_if_asked);
    tcase_add_loop_test(tests, a_job_that_prints_or_uses_shared_memory_has_not_stalled,
                        0, 2);
}
