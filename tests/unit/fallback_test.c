/* The verdict on a failed attempt, and the fallbacks that follow. */
#include "plan/fallback.h"

#include "cluster.h"

static struct scene *two_rails(void)
{
    struct scene *scene = scene_create(3);
    scene_network(scene, "eth0", 1, 3, 10000);
    scene_network(scene, "eth1", 2, 3, 10000);
    return scene;
}

static struct next_step step(struct scene *scene, const struct plan *failed,
                             const struct diagnosis *diagnosis, struct words *tried)
{
    words_add(arena, tried, plan_signature(arena, failed));
    const struct next_step next =
        fallback_next(arena, &scene->request, failed, diagnosis, tried);
    if (next.plan)
        scene->request.fallbacks = next.fallbacks;
    return next;
}

START_TEST(drops_only_the_rail_that_tests_broken_and_remembers_it)
{
    const struct plan *used = scene_plan(two_rails());
    struct scene *now = two_rails();
    scene_break(now, 1, "eth0", FAULT_RESET);
    struct words tried = {0};
    const struct next_step next =
        step(now, used, &(struct diagnosis){.cause = CAUSE_CONN_RESET}, &tried);
    ck_assert_str_eq(networks_of(next.plan), "10.2.0.0/16");

    struct scene *later = two_rails();
    later->request.fallbacks = next.fallbacks;
    ck_assert_str_eq(networks_of(scene_plan(later)), "10.2.0.0/16");
}

START_TEST(tries_each_rail_alone_when_both_test_healthy)
{
    struct scene *scene = two_rails();
    const struct diagnosis reset = {.cause = CAUSE_CONN_RESET};
    struct words tried = {0};
    const struct next_step second = step(scene, scene_plan(scene), &reset, &tried);
    ck_assert_str_eq(networks_of(second.plan), "10.1.0.0/16");
    ck_assert_str_eq(second.advice, "network.rails = 1");
    ck_assert_str_eq(networks_of(step(scene, second.plan, &reset, &tried).plan),
                     "10.2.0.0/16");
}

START_TEST(drops_the_rail_that_the_error_names)
{
    struct scene *scene = two_rails();
    const struct diagnosis reset = {.cause = CAUSE_CONN_RESET,
                                    .addresses = words_split(arena, "10.1.0.2", " ")};
    struct words tried = {0};
    ck_assert_str_eq(networks_of(step(scene, scene_plan(scene), &reset, &tried).plan),
                     "10.2.0.0/16");
}

START_TEST(leaves_rdma_for_the_best_network_even_if_the_program_is_unseen)
{
    struct scene *scene = scene_create(3);
    scene_network(scene, "eth0", 1, 3, 1000);
    scene_network(scene, "eth1", 2, 3, 25000);
    scene->job.program = PROGRAM_OPAQUE;
    VEC_PUSH(arena, &scene->request.fallbacks, (struct fallback){FALLBACK_TCP, NULL});
    ck_assert_str_eq(value_in(scene_plan(scene), "OMPI_MCA_btl_tcp_if_include"),
                     "10.2.0.0/16");
}

START_TEST(passes_over_an_idle_fallback_though_the_rates_have_changed)
{
    const struct plan *used = scene_plan(two_rails());
    struct scene *now = two_rails();
    VEC_EACH (struct node, node, &now->survey.nodes)
        node->interfaces.items[1].mbit = 11000;
    struct words tried = {0};
    const struct next_step next =
        step(now, used, &(struct diagnosis){.cause = CAUSE_MEM_REGISTRATION}, &tried);
    VEC_EACH (const struct fallback, fallback, &next.fallbacks)
        ck_assert_int_ne(fallback->kind, FALLBACK_RAISE_MEMLOCK);
}

START_TEST(never_overrules_a_locked_key)
{
    struct scene *scene = two_rails();
    scene->profile.tuning.shared_memory.origin =
        (struct origin){SOURCE_LOCKED, "network.shared_memory"};
    struct words tried = {0};
    ck_assert_ptr_null(
        step(scene, scene_plan(scene), &(struct diagnosis){.cause = CAUSE_SHM}, &tried)
            .plan);
}

START_TEST(has_no_fallback_for_the_programs_own_fault)
{
    struct scene *scene = two_rails();
    struct words tried = {0};
    ck_assert_ptr_null(
        step(scene, scene_plan(scene), &(struct diagnosis){.cause = CAUSE_APP}, &tried)
            .plan);
}

START_TEST(without_a_survey_the_netmask_comes_from_the_error)
{
    struct scene *scene = scene_create(2);
    VEC_EACH (struct node, node, &scene->survey.nodes)
        *node = (struct node){.name = node->name};
    scene_ask(scene, "OMPI_MCA_btl_tcp_if_include", "10.9.0.0/24");
    VEC_PUSH(arena, &scene->request.fallbacks,
             (struct fallback){FALLBACK_NETMASK, "10.1.0.0/24"});
    ck_assert_str_eq(value_in(scene_plan(scene), "OMPI_MCA_btl_tcp_if_include"),
                     "10.1.0.0/24");
}

START_TEST(a_fresh_test_names_a_used_path_that_broke)
{
    const struct plan *used = scene_plan(two_rails());
    struct scene *now = two_rails();
    scene_break(now, 1, "eth1", FAULT_RESET);
    now->survey.nodes.items[1].shm_free = 60 << 20;
    const struct retest test = plan_retest(arena, used, scene_plan(now));
    ck_assert_int_eq(test.cause, CAUSE_CONN_RESET);
    ck_assert_contains(test.breakage, "broken on n2");
    ck_assert_pstr_eq(test.shm_node, "n2");
}

START_TEST(an_unused_broken_network_explains_nothing)
{
    struct scene *scene = two_rails();
    scene_break(scene, 1, "eth1", FAULT_SILENT);
    const struct plan *plan = scene_plan(scene);
    const struct retest test = plan_retest(arena, plan, plan);
    ck_assert_ptr_null(test.breakage);
    ck_assert_uint_eq(test.broken.count, 1);
}

START_TEST(a_fresh_test_names_a_lost_node)
{
    const struct plan *used = scene_plan(two_rails());
    struct scene *now = two_rails();
    now->survey.nodes.items[2].state = CHECK_BROKEN;
    const struct retest test = plan_retest(arena, used, scene_plan(now));
    ck_assert_pstr_eq(test.lost, "n3 cannot be reached");
    ck_assert_int_eq(test.cause, CAUSE_UNREACHABLE);
}

START_TEST(a_dead_links_network_is_left_out_though_it_passes_the_survey)
{
    struct scene *scene = two_rails();
    const struct plan *used = scene_plan(scene);
    struct words tried = {0};
    struct words keys = {0};
    words_add(arena, &tried, plan_signature(arena, used));
    words_add(arena, &keys, used->tcp.value.items[0]->key);
    const struct next_step next =
        fallback_without(arena, &scene->request, used, &keys, &tried);
    ck_assert_uint_eq(next.plan->tcp.value.count, 1);
    ck_assert_str_eq(next.plan->tcp.value.items[0]->key, used->tcp.value.items[1]->key);
    words_add(arena, &keys, used->tcp.value.items[1]->key);
    ck_assert_ptr_null(
        fallback_without(arena, &scene->request, used, &keys, &tried).plan);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fresh_test_names_a_used_path_that_broke);
    tcase_add_test(tests, an_unused_broken_network_explains_nothing);
    tcase_add_test(tests, a_fresh_test_names_a_lost_node);
    tcase_add_test(tests, a_dead_links_network_is_left_out_though_it_passes_the_survey);
    tcase_add_test(tests, without_a_survey_the_netmask_comes_from_the_error);
    tcase_add_test(tests, drops_only_the_rail_that_tests_broken_and_remembers_it);
    tcase_add_test(tests, tries_each_rail_alone_when_both_test_healthy);
    tcase_add_test(tests, drops_the_rail_that_the_error_names);
    tcase_add_test(tests,
                   leaves_rdma_for_the_best_network_even_if_the_program_is_unseen);
    tcase_add_test(tests, passes_over_an_idle_fallback_though_the_rates_have_changed);
    tcase_add_test(tests, never_overrules_a_locked_key);
    tcase_add_test(tests, has_no_fallback_for_the_programs_own_fault);
}
