#!/usr/bin/env bats
# Each threshold and tuning key has its effect on real MPIs.
load helpers

# observe KEY=VALUE ARG...: run programs/observe.c with that setting.
observe() {
    install_program observe mpi_compile "$MPI"
    OPTIONS=(--set "$1")
    wrapped ./observe "${@:2}"
    assert_status 0
}

# dry_run KEY=VALUE
dry_run() {
    OPTIONS=(--dry-run --set "$1")
    wrapped ./work
    assert_status 0
}

eager_limit() {
    observe thresholds.eager=1M eager 500000
    assert_equal "$output" eager
    observe thresholds.eager=2K eager 4000
    assert_equal "$output" rendezvous
}
@test "the eager limit decides whether a send waits for its receive" {
    across eager_limit ompi4 mpich5 impi
}

zero_copy() {
    if [[ $MPI == ompi* || $MPI == impi ]]; then
        dry_run thresholds.zero_copy=off
        assert_said 'zero_copy: .* has no such setting'
        return
    fi
    observe thresholds.zero_copy=1K copy 4000
    assert_equal "$output" 'in place'
    observe thresholds.zero_copy=1M copy 500000
    assert_equal "$output" copied
    observe thresholds.zero_copy=off copy 2000000
    assert_equal "$output" copied
}
@test "the zero-copy threshold decides whether a buffer is sent in place" {
    across zero_copy ompi4 mvapich
}

send_buffer() {
    if [ "$MPI" = impi ]; then
        dry_run thresholds.socket_send_buffer=50000
        assert_said 'socket_send_buffer: Intel MPI has no such setting'
    else
        observe thresholds.socket_send_buffer=50000 buffers
        assert_matches "$output" '^send buffers:.* 50000( |$)'
    fi
}
@test "the send buffer reaches the sockets, or the dry run says that it cannot" {
    across send_buffer ompi4 mvapich impi
}

no_shared_memory() {
    HOSTS='n1 n1'
    local before
    before=$(sent n1 lo)
    OPTIONS=(--set network.shared_memory=off --set network.interfaces=lo)
    wrapped ./work
    # UCX 1.20 cannot use loopback on a host without a default route, which costs a retry.
    assert_finished $((1 + $(said | grep -c 'attempt 2 of')))
    (($(sent n1 lo) - before > 1000000)) || fail 'the messages did not cross loopback'
}
@test "without shared memory the ranks of one node talk TCP" {
    NODES=1 across no_shared_memory ompi4 mvapich impi
}

cautious_collectives() {
    local kind
    HOSTS='n1 n1'
    for kind in barriers simple; do
        OPTIONS=(--set "network.collectives=$kind")
        wrapped ./work
        assert_finished
        assert_equal "$stderr" ''
    done
}
@test "cautious collectives give the same results" {
    NODES=1 across cautious_collectives ompi4 mvapich impi
}

@test "MPICH moves from UCX to libfabric, and stays off the broken network" {
    start_cluster
    use_mpi mpich5
    firewall
    FLAGS+=(-genv MPIR_CVAR_DEBUG_SUMMARY 1)
    OPTIONS=(--set network.provider=other)
    wrapped ./work
    assert_finished
    assert_matches "$output" 'provider: tcp'
}

near_cutoff() {
    HOSTS='n1 n1'
    on n1 mount -o remount,size=17m /dev/shm
    wrapped ./work
    assert_finished
}
@test "a job runs with just over the /dev/shm at which UCX gives it up" {
    NODES=1 across near_cutoff mpich5
}
