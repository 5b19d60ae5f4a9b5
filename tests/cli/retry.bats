#!/usr/bin/env bats
# When a failed or silent job is run again, and when it is left alone.
# shellcheck disable=SC2016,SC2154
load helpers

setup() {
    sandbox
    stand_in ompi4
    curable_fault
}

@test "a curable failure is retried with the cure, and the report has both attempts" {
    on_launch "$FAIL_ONCE"
    run mpiwarden --report report.json -n 2 ./app
    assert_status 0
    assert_said 'attempt 1 failed \(shm\).*process_vm_readv'
    assert_said 'attempt 2 of 3.*single-copy off.*network.single_copy = off'
    assert_lacks "$(launch_line 1)" single_copy
    assert_contains "$(launch_line 2)" 'single_copy_mechanism none'
    jq -e '.version == 1 and .status == 0 and [.attempts[].cause] == ["shm", "none"]
        and (.attempts[0].diagnosis.evidence[0] | test("process_vm_readv"))' report.json
}

@test "a later launch starts from the cure" {
    on_launch "$FAIL_ONCE"
    mpiwarden -n 2 ./app
    on_launch true
    mpiwarden -n 2 ./app
    assert_contains "$(launch_line 3)" 'single_copy_mechanism none'
}

@test "a retry reads its whole stdin again, from where a file stood and from a pipe" {
    seq 200000 >input
    on_launch "[ \$MPIWARDEN_ATTEMPT = 1 ] && head -c 70000 >/dev/null; $FAIL_ONCE; cat"
    { read -r && mpiwarden -n 2 ./app; } <input | cmp - <(seq 2 200000)
    MPIWARDEN_CACHE=$PWD/other mpiwarden -n 2 ./app < <(cat input) | cmp - input
    assert_equal "$(launches)" 4
}

@test "more than 16 MiB from a pipe is relayed but not retried" {
    on_launch "wc -c; $FAIL_ONCE"
    run mpiwarden -n 2 ./app < <(head -c 17000000 /dev/zero)
    assert_status 1
    assert_contains "$output" 17000000
    assert_said 'not retrying.*16 MiB'
}

@test "no plan is tried twice, and retry.attempts bounds them" {
    on_launch 'echo "$FAULT"; exit 1'
    run mpiwarden --set retry.attempts=20 -n 2 ./app
    assert_said 'no fallback is left'
    local count i
    count=$(launches)
    assert_equal "$(for i in $(seq "$count"); do launch_line "$i"; done | sort -u | wc -l)" "$count"
    run mpiwarden --set retry.attempts=1 -n 2 ./app
    assert_equal "$(launches)" $((count + 1))
}

@test "after the window the job ends with the setting to use, unless it is restartable" {
    on_launch "sleep 0.1; $FAIL_ONCE"
    run mpiwarden --set retry.window=10ms -n 2 ./app
    assert_status 1
    assert_said 'not retrying.*retry.window.*network.single_copy = off'
    run mpiwarden --set retry.window=10ms --set retry.restartable=yes -n 2 ./app
    assert_status 0
}

@test "no retry starts with less time left than the attempt took" {
    on_launch "$FAIL_ONCE"
    SLURM_JOB_ID=7 SLURM_JOB_NODELIST=localhost SLURM_TASKS_PER_NODE=2 SLURM_JOB_END_TIME=$(date +%s) \
        run mpiwarden -n 2 ./app
    assert_said 'not retrying: the allocation has'
    assert_equal "$(launches)" 1
}

@test "prepare runs before a retry, and its failure cancels it" {
    printf '#!/bin/sh\necho "$MPIWARDEN_ATTEMPT $2" >prepared\nexit "$1"\n' >restore
    chmod +x restore
    on_launch "$FAIL_ONCE"
    run mpiwarden --set 'retry.prepare=./restore 5' -n 2 ./app
    assert_status 1
    assert_said 'retry.prepare failed.*exited with 5'
    mpiwarden --set 'retry.prepare=./restore 0 $HOME' -n 2 ./app
    assert_equal "$(<prepared)" '2 $HOME'
}

@test "a job that succeeds is never diagnosed, and a crash is never retried" {
    on_launch 'echo "$FAULT"'
    run mpiwarden -n 2 ./app
    assert_quiet
    on_launch 'printf "Signal: Segmentation fault (11)\nreadv failed: Connection reset by peer (104)"; exit 139'
    run mpiwarden -n 2 ./app
    assert_status 139
    assert_said 'failed \(app\)'
    assert_equal "$(launches)" 2
}

@test "a job whose ranks cannot be seen is left running, whatever it prints" {
    on_launch 'for _ in $(seq 600); do grep -qs "left running" out && exit; echo "$FAULT"; sleep 0.1; done; exit 1'
    mpiwarden --set watch.grace=1s -n 2 ./app >out 2>&1
    assert_equal "$(launches)" 1
}

@test "no process of an attempt is left when the next starts, whatever its title" {
    on_launch '[ "$MPIWARDEN_ATTEMPT" = 1 ] || { ! ps -o stat= -p "$(<../rank.pid)" | grep -v Z; exit; }
        setsid perl -e "\$0 = q(x); sleep 120" >/dev/null 2>&1 & echo $! >../rank.pid
        until [ "$(ps -o args= -p $!)" = x ]; do sleep 0.01; done; '"$FAIL_ONCE"
    run mpiwarden -n 2 ./app
    [[ $EUID != 0 && $output == *'overwritten its environment'* ]] || assert_status 0 # Yama
}

@test "a signal that the job handles leaves a later failure to be cured" {
    on_launch 'trap "got=1" USR1; [ "$MPIWARDEN_ATTEMPT" != 1 ] ||
        { kill -USR1 $PPID; until [ -n "${got:-}" ]; do sleep 0.05; done; }; '"$FAIL_ONCE"
    run -0 env --default-signal mpiwarden -n 2 ./app
    assert_equal "$(launches)" 2
}

@test "a program's own words cause no retry, nor does a network's error on one node" {
    local words
    for words in 'cache: shm_open(/lookup) failed: No space left on device' \
        'mca_btl_tcp_frag_send: writev failed: Connection reset by peer (104)'; do
        FAULT=$words on_launch "$FAIL_ONCE"
        FAULT=$words run -1 mpiwarden -n 2 ./app
    done
    assert_equal "$(launches)" 2
}

@test "an old error in one of watch.logs is not this attempt's" {
    echo "$FAULT" >rank.0.log
    on_launch 'echo "input is missing" >>rank.0.log; exit 1'
    run -1 mpiwarden --set 'watch.logs=rank.*.log' --set retry.restartable=yes -n 2 ./app
    assert_quiet
    on_launch '[ "$MPIWARDEN_ATTEMPT" != 1 ] || { echo "$FAULT" >>rank.0.log; exit 1; }'
    run -0 mpiwarden --set 'watch.logs=rank.*.log' --set retry.restartable=yes -n 2 ./app
    assert_equal "$(launches)" 3
}

@test "an error in one of watch.logs is diagnosed" {
    on_launch '[ "$MPIWARDEN_ATTEMPT" != 1 ] || { sleep 0.1; echo "$FAULT" >rank.7.log; exit 1; }'
    run mpiwarden --set 'watch.logs=rank.*.log' -n 2 ./app
    assert_status 0
    assert_equal "$(launches)" 2
}

@test "a stall is reported and the job goes on, unless on_stall ends it" {
    on_launch 'for _ in $(seq 1200); do grep -qs "quiet for" out && exit; sleep 0.1; done; exit 1'
    mpiwarden --set watch.stall=1s -n 2 ./app >out 2>&1
    on_launch 'exec sleep 120'
    run mpiwarden --set watch.stall=1s --set watch.on_stall=end -n 2 ./app
    assert_status 124
}

@test "a quiet step is not ended or blamed for a lost node that it may not be on" {
    stand_in slurm srun
    export SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1-3]' SLURM_TASKS_PER_NODE='2(x3)'
    echo '{"version": 1, "trouble": "n3 is silent",
        "nodes": [{"hosts": "n[1-2]"}, {"hosts": "n3", "state": "broken"}]}' >lost.json
    local step=(mpiwarden --using srun --survey lost.json --set watch.grace=1s --relative 0)
    on_launch 'sleep 5.5'
    "${step[@]}" -n 2 ./app
    on_launch 'exit 3'
    run -3 "${step[@]}" -n 1 ./app
    assert_lacks "$output" 'attempt 1'
}

@test "a job that fails only in MPI_Finalize is not run again" {
    on_launch 'echo "Fatal error in PMPI_Finalize: Other MPI error"; echo "$FAULT"; exit 1'
    run -1 mpiwarden -n 2 ./app
    assert_said 'not retrying.*MPI_Finalize'
    assert_equal "$(launches)" 1
}
