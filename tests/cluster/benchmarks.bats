#!/usr/bin/env bats
# Well-known MPI programs on broken networks.
load helpers

prepare_hpl() {
    need hpcc
    start_cluster
    use_mpi ompi4
    install -m 644 "$HERE/programs/hpccinf.txt" .
    FLAGS+=(-x OPENBLAS_NUM_THREADS=1)
}

assert_hpl_passed() {
    assert_status 0
    assert_matches "$(<hpccoutf.txt)" '^\|\|Ax-b\|\|.* PASSED$'
    assert_matches "$(<hpccoutf.txt)" '^Success=1$'
    assert_equal "$(grep -c '^This is the DARPA' hpccoutf.txt)" 1
}

@test "HPL passes on a firewalled cluster" {
    prepare_hpl
    firewall
    wrapped hpcc
    assert_hpl_passed
}

@test "HPL passes on one rail after the other starts resetting" {
    prepare_hpl
    OPTIONS=(--set watch.grace=3s --set network.rails=2)
    # The survey's own traffic stays well under the quota.
    resets 'quota over 20 mbytes'
    wrapped hpcc
    assert_hpl_passed
    assert_said 'attempt 2.*(eth0|10\.77\.0\.0)'
}

@test "LAMMPS survives a dying link, and leaves the files of a clean run" {
    need lmp
    start_cluster
    use_mpi ompi4
    pin 10.88.0.0/24 eth1
    OPTIONS=(--set watch.grace=3s)
    FLAGS+=(-x OMP_NUM_THREADS=1)
    sed 's/^run .*/dump 1 all atom 100 dump\ndump_modify 1 append yes\nrun 2000/' \
        "$HERE/programs/melt.lammps" >in.melt
    bare lmp -in in.melt
    mv dump "$SHARED/clean.dump" && rm log.lammps
    start_wrapped lmp -in in.melt
    eventually grep -qsx 1000 dump
    stalls
    finish
    assert_status 0
    assert_said 'attempt 2'
    cmp dump "$SHARED/clean.dump"
    assert_equal "$(grep -c '^Loop time' log.lammps)" 1
    grep -qx 1000 .mpiwarden-attempt1-*/dump
}

@test "IMB-MPI1 finishes on a firewalled cluster" {
    start_cluster
    use_mpi impi
    firewall
    wrapped "$MPI_CACHE/impi/bin/IMB-MPI1" -iter 5 -msglog 18:20 PingPong Bcast Alltoall
    assert_status 0
    assert_equal "$(grep -c '^ *1048576 ' <<<"$output")" 3
}

@test "osu_bcast finishes on a firewalled cluster" {
    start_cluster
    use_mpi mvapich
    firewall
    wrapped "$(find "$MPI_CACHE/mvapich/libexec" -name osu_bcast)" -c -i 5 -x 1 -m 262144:1048576
    assert_status 0
    assert_matches "$output" '^1048576 .*Pass'
}
