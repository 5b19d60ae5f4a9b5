#!/usr/bin/env bats
# The journal of a launch, and its replay.
# shellcheck disable=SC2016,SC2154
load helpers

setup() {
    sandbox
    stand_in ompi4
    on_launch '[ "$MPIWARDEN_ATTEMPT" != 1 ] || { echo "UCX ERROR process_vm_readv: Operation not permitted $MY_TOKEN"; exit 1; }'
    MY_TOKEN=s3cret-value MPIWARDEN_JOURNAL=journal mpiwarden -n 2 ./app >log 2>&1
}

@test "a journal replays to the launch's own decisions, and holds no secret" {
    run -0 mpiwarden replay --json journal
    assert_equal "$(jq -c '[.action, .reason]' <<<"$output")" \
        "$(jq -c 'select(.action) | [.action, .reason]' journal)"
    run -0 mpiwarden replay - <journal
    assert_equal "$(awk '{ print $3 }' <<<"$output" | xargs)" \
        'launch read test say weigh sweep weigh restore say launch keep finish'
    assert_contains "$(<journal)" 'not permitted ***'
}

@test "the decisions follow from the events alone" {
    sed -i 's/"attempts":3/"attempts":1/' journal
    run -1 mpiwarden replay journal
    assert_contains "$output" 'not retrying: retry.attempts is 1'
    assert_said 'journal:[0-9]+: from here on the launch did not decide as shown'
}

@test "a journal that was mailed or cut short still replays" {
    local whole
    whole=$(mpiwarden replay journal)
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n/' journal; } >mailed
    assert_equal "$(mpiwarden replay mailed)" "$whole"
    { head -n 4 journal && printf '{"event":"ti'; } >short
    run -0 mpiwarden replay short
    assert_said 'ends before its launch does'
}

@test "what is no journal is named with its line" {
    run -64 mpiwarden replay log
    assert_said 'log:1: this is not a journal'
    run -64 mpiwarden replay missing
    assert_said 'cannot open "missing"'
    run -64 mpiwarden replay <(sed 's/"version":1/"version":2/' journal)
    assert_said 'reads journals of version 1'
    run -64 mpiwarden replay <(sed 's/"grace":20.0/"grace":"long"/' journal)
    assert_said ':2: "grace" must be a number'
}

@test "a journal that cannot be written costs the job nothing" {
    on_launch true
    run -0 mpiwarden --journal /dev/full -n 2 ./app
    assert_equal "$(said | grep -c -- '--journal: ')" 1
}
