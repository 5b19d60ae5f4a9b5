#!/usr/bin/env bats
# A retry leaves what one clean run would have left: stdout, and the job's files.
# shellcheck disable=SC2016,SC2154
load helpers

setup() {
    sandbox
    stand_in ompi4
    curable_fault
    PRINT='echo "part $MPIWARDEN_ATTEMPT"'
}

@test "a file on stdout is put back as it was, and the failed part is kept" {
    on_launch "$PRINT; $FAIL_ONCE"
    { echo before && mpiwarden -n 2 ./app && echo after; } >result 2>errors
    assert_equal "$(xargs <result)" 'before part 2 after'
    assert_equal "$(cat .mpiwarden-attempt1-*/result)" 'part 1'
    assert_matches "$(<errors)" 'set aside as .*/\.mpiwarden-attempt1-.*/result$'
    MPIWARDEN_CACHE=$PWD/other mpiwarden -n 2 ./app >>result 2>errors
    assert_equal "$(xargs <result)" 'before part 2 after part 2'
}

@test "a file on stdout that another program adds to is left alone" {
    on_launch "$PRINT; echo other >>result; $FAIL_ONCE"
    run -1 sh -c 'mpiwarden -n 2 ./app >>result'
    assert_said 'not retrying: its stdout is a file that others write to'
    assert_equal "$(sort result | xargs)" 'other part 1'
}

@test "so is one that the job writes to by itself" {
    on_launch "echo direct >>result; $FAIL_ONCE"
    run -1 sh -c 'mpiwarden -n 2 ./app >>result'
    assert_equal "$(<result)" direct
}

@test "a pipe among the program's arguments stops a retry" {
    on_launch "$FAIL_ONCE"
    run -1 mpiwarden -n 2 ./app <(seq 3)
    assert_said 'not retrying: it was given "/dev/fd/[0-9]+", a pipe'
}

@test "a pipe that has carried output stops a retry, and the next launch is cured" {
    on_launch "$PRINT; $FAIL_ONCE"
    run -1 --separate-stderr mpiwarden -n 2 ./app
    assert_said 'not retrying: its stdout is a pipe'
    on_launch true
    mpiwarden -n 2 ./app
    assert_contains "$(launch_line 2)" 'single_copy_mechanism none'
}

@test "a log of both streams is no data, even through tee into the job's folder" {
    on_launch "$PRINT; until grep -qs part log; do sleep 0.01; done; $FAIL_ONCE"
    mpiwarden -n 2 ./app 2>&1 | cat | tee log >/dev/null
    assert_equal "$(grep ^part log | xargs)" 'part 1 part 2'
}

@test "a file that the job held open is set aside, wherever it is" {
    on_launch 'mkdir out; exec 7>>out/steps 8>>../far; echo 1 >&7; echo 1 >&8
        until [ "$MPIWARDEN_ATTEMPT" = 2 ] || grep -qs "\"ranks\":1" journal; do
            [ -n "${rank:-}" ] || { sleep 0.05; PMI_RANK=0 sleep 60 & rank=$!; }; sleep 0.05
        done; '"$FAIL_ONCE"
    run -0 mpiwarden --journal journal -n 2 ./app ../far
    assert_equal "$(cat out/steps ../far | xargs)" '1 1'
    assert_equal "$(cat .mpiwarden-attempt1-*/out/steps ../.mpiwarden-attempt1-*/far | xargs)" '1 1'
}

@test "an input that the job has changed stops a retry, unless the user vouches for it" {
    echo 7 >cycle
    on_launch 'sleep 0.05; echo $(($(<cycle) + 1)) >cycle; '"$FAIL_ONCE"
    run -1 mpiwarden -n 2 ./app
    assert_said '"cycle" was there before.*start from the beginning and overwrite its files'
    assert_equal "$(<cycle)" 8
    MPIWARDEN_CACHE=$PWD/other run -0 mpiwarden --set retry.restartable=yes -n 2 ./app
    assert_equal "$(<cycle)" 10
}
