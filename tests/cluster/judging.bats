#!/usr/bin/env bats
# Real jobs are judged by their ranks: those that work are spared, those that cannot go on
# are ended, and a rerun spoils no file.
load helpers

OPTIONS=(--set watch.grace=3s --set survey.deadline=5s --journal journal)

observed() { on "$1" pgrep -f 'agent observe' >/dev/null; }
await_said() { PATIENCE=60 eventually grep -qE "$1" "$SHARED/stderr"; }

# start_paused ARG...: ./work on the second network, once every node's observer has told.
start_paused() {
    pin 10.88.0.0/24 eth1
    start_wrapped ./work "$@"
    await_pause
    eventually grep -q "\"node\":\"n$NODES\",\"ranks\"" journal
}

relaunches() {
    resume
    await_pause 2
    resume
    finish
    assert_finished 2
}

far_pair() {
    on n3 bash -c 'while sleep 0.1; do printf %60000s >/dev/udp/10.77.0.1/9; done' &>/dev/null 3>&- &
    start_paused pause chatty
    sever 2 4
    relaunches
    assert_said 'stalled.*(n2 -> n4|n4 -> n2) on eth1 has delivered nothing'
    run -0 "$BUILD/bin/mpiwarden" replay journal
    assert_matches "$output" ' end +n[24] -> n[24] on eth1'
}
@test "a dead link between any two nodes is found, whatever else prints or arrives" {
    NODES=4 across far_pair mpich5
}

@test "a dead link is found while a rank's second thread is the one inside MPI" {
    /usr/bin/python3 -c 'import mpi4py' || skip 'no mpi4py; see make deps'
    start_cluster
    use_mpi ompi4
    pin 10.88.0.0/24 eth1
    cp "$HERE/programs/courier.py" .
    start_wrapped /usr/bin/python3 courier.py
    await_pause
    sever 1 2
    resume
    finish
    assert_status 0
    assert_said 'stalled.*on eth1 has delivered nothing'
}

thinks() {
    start_paused think scare
    no_new_connections
    PATIENCE=60 eventually decided 'a rank is computing' 2
    resume
    finish
    assert_finished
    assert_said 'eth1 .* is broken.*left running, as a rank is computing'
}
@test "one rank that computes spares a job, in spite of fatal words and a failed probe" {
    across thinks ompi4
}

churns() {
    HOSTS='n1 n1'
    start_wrapped ./work churn scare
    PATIENCE=60 eventually decided 'its ranks move data' 2
    resume
    finish
    assert_finished
}
@test "ranks that never leave MPI are seen to move through shared memory" {
    NODES=1 across churns ompi5 mpich5
}

outage() {
    start_paused pause
    filter n2 drop
    resume
    await_said 'n1 -> n2 on eth1 has delivered nothing'
    unfilter n2
    finish
    assert_finished
    wrapped ./work
    assert_finished
    assert_quiet
}
@test "an outage of every network is told and ridden out, and refuses no later job" {
    across outage mvapich
}

finishes() {
    wrapped ./work scare quiet=1 exit=2
    [ "$status" != 0 ]
    assert_starts 1
    assert_said 'the program chose to exit'
}
@test "a job that finished is not run again for its words" { across finishes ompi4 impi; }

dumps() {
    start_paused pause dump saves
    stalls
    relaunches
    assert_equal "$(xargs <steps), $(cat .mpiwarden-attempt1-*/steps)" '0 1 2, 0'
}
@test "a file that a failed attempt created is set aside, and it writes no more as it ends" { across dumps ompi5; }

# barred PATTERN ARG...: the job is left to wait, and the next one avoids the fault.
barred() {
    local OPTIONS=("${OPTIONS[@]}" --set watch.patience=9s)
    start_paused pause "${@:2}"
    stalls
    resume
    finish
    assert_status 124
    assert_starts 1
    assert_said "not retrying: $1.*left running"
    unfilter n2
    # The network that the job names is mended, so the fault that was seen must not count.
    wrapped ./work
    assert_finished
    assert_quiet
}
appends() {
    as_user sh -c 'echo old >steps'
    barred '"steps" was there before' append
    assert_equal "$(xargs <steps)" 'old 0'
}
@test "a job that has added to an old file is not run again" { across appends impi; }

writes_locally() {
    JOB_ENV=(STEPS=/tmp/steps)
    barred '"/tmp/steps" on n2' dump
}
@test "nor is one that has written to another node's own disk" { across writes_locally mpich5; }

@test "a rank that raises is named with its node and its exception" {
    /usr/bin/python3 -c 'import mpi4py' || skip 'no mpi4py; see make deps'
    start_cluster
    use_mpi ompi4
    printf '%s\n' 'from mpi4py import MPI' '{0: 0}[MPI.COMM_WORLD.rank]' \
        'MPI.COMM_WORLD.Barrier()' >job.py
    wrapped /usr/bin/python3 job.py
    assert_status 124
    assert_said 'rank 1 on n2 has left by an exception.*: KeyError: 1'
}

@test "a rank that has only logged an exception waits for another's subprocess" {
    /usr/bin/python3 -c 'import mpi4py' || skip 'no mpi4py; see make deps'
    start_cluster
    use_mpi ompi4
    cp "$HERE/programs/farm.py" .
    start_wrapped /usr/bin/python3 farm.py
    PATIENCE=60 eventually decided 'a rank is computing' 2
    resume
    finish
    assert_status 0
}

@test "a job step that has lost a rank is ended" {
    start_cluster
    use_mpi mpich5
    start_slurm
    start salloc --quiet -N 2 mpiwarden "${OPTIONS[@]}" --using srun -n 2 ./work deadlock
    eventually grep -qs '"node":"n2","ranks"' journal
    on n1 kill -KILL "$(on n1 pgrep -x work)"
    finish
    [ "$status" != 0 ]
    assert_said 'rank 0 on n1 is gone'
    assert_equal "$(living_ranks)" ''
}

leaves_nothing() {
    RANKS=2 start_wrapped ./work pause
    await_pause
    eventually observed n2
    assert_equal "$(on n2 ss -Hltnp | grep -c mpiwarden)" 0
    resume
    finish
    RANKS=2 assert_finished
    PATIENCE=5 eventually nothing_lives
}
@test "observers listen on no port, and end with the job" {
    NODES=3 across leaves_nothing ompi4 impi
}

no_rank_lives() { [ -z "$(living_ranks)" ]; }

# The observer's login rides on the job's, which then cannot close before it. Here it is
# held back until the ranks have gone, so that it never sees them leave.
ends_unseen() {
    start_cluster
    use_mpi mpich5
    HOSTS=$1
    wrapped ./work
    printf '%s\n' 'ControlMaster auto' 'ControlPath /tmp/master-%h' >>.ssh/config
    echo 'mkdir first 2>/dev/null || until [ -e go ]; do touch held; sleep 0.1; done' >.bashrc
    start_wrapped ./work pause
    await_pause
    eventually test -e held
    resume
    eventually no_rank_lives
    touch go
    finish
    assert_finished
    PATIENCE=5 eventually nothing_lives
}
@test "a job that ends as its observers log in over a shared connection still exits" {
    ends_unseen 'n1 n2'
}
@test "so does one whose ranks no observer ever saw" { ends_unseen 'n2 n2'; }

few_ports() {
    JOB_ENV=(MPIEXEC_PORT_RANGE=41000:41003)
    start_wrapped ./work pause
    await_pause
    eventually decided '"test"'
    if observed n2; then fail 'n2 has an observer'; fi
    resume
    finish
    assert_finished
}
@test "a job with few ports for its launcher gets no second launcher beside it" {
    across few_ports mpich5
}
