/* A launcher that starts no rank. */
#include "timeline.h"

enum { HOUR = 3600 };

static struct story unstarted(enum starting starting, bool spans_nodes)
{
    struct story story = story_create(HOUR);
    story.terms.spans_nodes = spans_nodes;
    story.terms.needs_rank_here = true;
    THEN(&story, 0, SLEEPS, .starting = starting);
    return story;
}

START_TEST(a_frozen_launcher_on_one_node_is_ended_within_30_s_and_not_run_again)
{
    const struct story story = unstarted(STARTING_FROZEN, false);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.ended_at, 22, 24);
    ck_assert_said(outcome, "(launch): its launcher hung before it had started a rank");
    ck_assert_int_eq(outcome.code, 124);
    ck_assert_int_eq(outcome.counts[ACTION_LAUNCH], 1);
}

START_TEST(one_that_may_yet_wake_is_named_within_30_s_and_ended_after_the_patience)
{
    const struct story story = unstarted(_i ? STARTING_FROZEN : STARTING_BUSY, _i);
    const struct outcome outcome = play(&story);
    ck_assert_between(outcome.told_at, 22, 24);
    ck_assert_said(outcome, "has failed to start so far: this host has no rank");
    ck_assert_between(outcome.ended_at, 960, 965);
}

START_TEST(one_that_goes_on_printing_may_have_ranks_that_nobody_sees)
{
    struct story story = unstarted(_i ? STARTING_FROZEN : STARTING_BUSY, _i == 1);
    story.phases.items[0].prints = true;
    ck_assert_double_eq(play(&story).ended_at, 0);
}

START_TEST(a_login_is_waited_for_without_limit)
{
    const struct story story = unstarted(STARTING_WAITS, true);
    const struct outcome outcome = play(&story);
    ck_assert_said(outcome, "waits for a login");
    ck_assert_double_eq(outcome.ended_at, 0);
}

START_TEST(the_time_that_the_survey_took_counts)
{
    struct story story = unstarted(STARTING_WAITS, true);
    story.terms.prepared = 20;
    ck_assert_between(play(&story).told_at, 8, 9);
}

START_TEST(a_job_whose_ranks_may_be_elsewhere_or_hidden_is_never_ended)
{
    struct story story = unstarted(STARTING_FROZEN, true);
    story.terms.needs_rank_here = _i / 2;
    story.phases.items[0].starting = _i / 2 ? STARTING_UNCLEAR : STARTING_FROZEN;
    story.phases.items[0].prints = _i % 2;
    const struct outcome outcome = play(&story);
    ck_assert_double_eq(outcome.ended_at, 0);
    ck_assert_int_eq(text_has(buffer_text(&outcome.said), "no rank can be seen"),
                     _i % 2 == 0);
}

START_TEST(nothing_is_said_of_a_queued_step_a_start_that_comes_or_an_observed_job)
{
    struct story story = unstarted(STARTING_FROZEN, false);
    story.terms.queues = _i == 0;
    story.terms.observing = _i == 1;
    story.terms.stall = 0;
    if (_i == 2) {
        THEN(&story, 15, MOVES_IN_SHM);
        THEN(&story, 20, SLEEPS, .starting = STARTING_FROZEN);
    }
    const struct outcome outcome = play(&story);
    ck_assert_str_eq(buffer_text(&outcome.said), "");
    ck_assert_double_eq(outcome.ended_at, 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(
        tests, a_frozen_launcher_on_one_node_is_ended_within_30_s_and_not_run_again);
    tcase_add_loop_test(
        tests, one_that_may_yet_wake_is_named_within_30_s_and_ended_after_the_patience,
        0, 2);
    tcase_add_loop_test(
        tests, one_that_goes_on_printing_may_have_ranks_that_nobody_sees, 0, 3);
    tcase_add_test(tests, a_login_is_waited_for_without_limit);
    tcase_add_test(tests, the_time_that_the_survey_took_counts);
    tcase_add_loop_test(
        tests, a_job_whose_ranks_may_be_elsewhere_or_hidden_is_never_ended, 0, 4);
    tcase_add_loop_test(
        tests, nothing_is_said_of_a_queued_step_a_start_that_comes_or_an_observed_job,
        0, 3);
}
