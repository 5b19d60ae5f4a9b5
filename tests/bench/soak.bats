#!/usr/bin/env bats
# Jobs that work, look ill or have a bug, on a cluster whose cores are all busy. Their
# silences and outages outlast the grace, so each is judged. Only the one whose link stays
# dead may be ended or retried. RUNS sets how many jobs each test runs.
# shellcheck disable=SC2016
load ../cluster/helpers
BATS_TEST_RETRIES=0

OPTIONS=(--set watch.grace=2s --journal journal)
LIMIT=180 PATIENCE=120

# Each runs one job, and returns whether it ended as it should.
healthy() { wrapped ./work kib=64 && [[ $status == 0 && -z $(said) ]]; }
crashes() { wrapped ./work kib=64 segv && [[ $status != 0 && $status != 69 && $status != 124 ]]; }
aborts() { wrapped ./work kib=64 abort && [[ $status != 0 && $status != 69 && $status != 124 ]]; }

# spared FAULT REASON ARG...: the fault lasts until the job was twice spared for that.
spared() {
    start_wrapped ./work kib=64 "${@:3}"
    await_pause
    "$1"
    [ "$3" != pause ] || [ "$1" != stalls ] || resume
    eventually decided "$2" 2
    unfilter n2
    resume
    settle
}
thinks() { spared no_new_connections 'a rank is computing' think scare; }
sleeps() { spared no_new_connections 'not all its ranks wait' pause; }
rides_out() { spared stalls 'no relaunch could follow' pause append; }

is_cured() {
    start_wrapped ./work kib=64 pause
    await_pause
    stalls
    resume
    await_pause 2
    unfilter n2
    resume
    settle
}

# Debian's MPICH 4.0 lingers in MPI_Finalize across nodes, even when run bare.
settle() {
    eventually grep -q '^OK ' "$SHARED/stdout" || return
    [ "$MPI" != mpich4 ] || on n1 sh -c 'pids=$(pgrep -ox mpiwarden) && kill $pids; true'
    finish
    [[ $status == 0 || $MPI == mpich4 ]]
}

# soak MPI cold|cached
soak() {
    local jobs=(healthy crashes aborts thinks sleeps rides_out is_cured)
    local run job ends spares=0 looks=0 ended=0 wrong=0
    start_cluster
    use_mpi "$1"
    pin 10.88.0.0/24 eth1
    for _ in $(seq "$(nproc)"); do
        on switch sh -c 'while :; do :; done' &>/dev/null 3>&- &
    done
    for ((run = 0; run < ${RUNS:-7}; run++)); do
        job=${jobs[run % ${#jobs[@]}]} HOSTS='n1 n2'
        [ "$1:$job" != mpich4:healthy ] || HOSTS='n1 n1'
        rm -f resume steps journal
        if [ "$2" = cold ] || [ "$job" = healthy ]; then on n1 rm -rf /tmp/mpiwarden.4321; fi
        "$job" || wrong=$((wrong + 1))
        ends=$(grep -c '"action":"end"' journal || true)
        if [ "$job" = is_cured ]; then
            [ "$ends" = 1 ] || wrong=$((wrong + 1))
        elif [[ $ends != 0 ]] || decided '"launch"' 2; then
            wrong=$((wrong + 1))
        fi
        echo "$job, status $status: $stderr"
        ended=$((ended + ends))
        spares=$((spares + $(grep -c '"action":"spare"' journal || true)))
        looks=$((looks + $(grep -c '"action":"inspect"' journal || true)))
    done
    echo "# $run runs, $looks close looks; decided $spares times to spare and $ended to end; $wrong wrong" >&3
    assert_equal $wrong 0
}

@test "ompi4, cold" { soak ompi4 cold; }
@test "ompi4, cached" { soak ompi4 cached; }
@test "ompi5, cold" { soak ompi5 cold; }
@test "ompi5, cached" { soak ompi5 cached; }
@test "mpich4, cold" { soak mpich4 cold; }
@test "mpich4, cached" { soak mpich4 cached; }
@test "mpich5, cold" { soak mpich5 cold; }
@test "mpich5, cached" { soak mpich5 cached; }
@test "mvapich, cold" { soak mvapich cold; }
@test "mvapich, cached" { soak mvapich cached; }
@test "impi, cold" { soak impi cold; }
@test "impi, cached" { soak impi cached; }
