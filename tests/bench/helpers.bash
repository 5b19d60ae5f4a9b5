# Timing commands in turn on the test hosts, and printing rows of the table.
# shellcheck shell=bash disable=SC2034
# shellcheck source-path=SCRIPTDIR
. "$BATS_TEST_DIRNAME/../cluster/helpers.bash"
BATS_TEST_RETRIES=0

read -ra CHOSEN <<<"${BENCH_MPIS:-${MPIS[*]}}"
TIMED_OUT=124

# calculate EXPRESSION [FORMAT]
calculate() { awk "BEGIN { printf \"${2:-%.6g}\", ($1) }"; }

# row WHAT VALUE '<='|'>=' TARGET DETAIL. VALUE and TARGET are expressions.
row() {
    printf '%-46s %7s %s %-6s %-6s  %s\n' "$1" "$(calculate "$2" %.4g)" "$3" \
        "$(calculate "$4" %.4g)" "$(calculate "($2) $3 ($4) ? \"met\" : \"MISSED\"" %s)" \
        "${5:-}" >&3
}

ms() { calculate "1000 * ($1)" '%.1f ms'; }

start_bench() {
    start_cluster "$1"
    cc -O2 -D_GNU_SOURCE "$BATS_TEST_DIRNAME/stopwatch.c" -o stopwatch
    chmod 755 stopwatch
}

# each_mpi FUNCTION MPI...: call it with each of these that is chosen and installed.
each_mpi() {
    local mpi
    for mpi in "${@:2}"; do
        [[ " ${CHOSEN[*]} " == *" $mpi "* ]] || continue
        [ -x "$(mpi_launcher "$mpi")" ] || { echo "$mpi is not installed" >&3 && continue; }
        use_mpi "$mpi"
        forget_surveys
        "$1"
    done
}

build_chatter() {
    mpi_compile "$MPI" "$BATS_TEST_DIRNAME/chatter.c" chatter
    chmod 755 chatter
}

forget_surveys() { on n1 rm -rf /tmp/mpiwarden.4321; }

# timed bare|wrapped ARG...: one launch. Prints the stopwatch's line, or nothing if it
# hung and $MAY_HANG is set. $THROUGH names a filter for its output.
timed() {
    local UNDER=(./stopwatch)
    # Debian's MPICH 4.0 seldom returns from MPI_Finalize over TCP.
    [[ $MPI != mpich4 || $NODES == 1 ]] || UNDER+=(-r)
    [ -z "${THROUGH:-}" ] || UNDER+=(sh -c "\"\$@\" | $THROUGH" sh)
    "$@" </dev/null
    [[ ! ${MAY_HANG:-} || $status != "$TIMED_OUT" ]] || return 0
    assert_status 0
    [ -n "${MAY_SPEAK:-}" ] || assert_quiet
    echo "$output"
}

# in_turn COUNT FUNCTION...: after one call with $WARMING set, call them in turn until
# each has printed COUNT lines of numbers. Each round starts with another of them.
in_turn() {
    local count=$((${RUNS:-$1})) sides=("${@:2}") side round i busy=1
    for side in "${sides[@]}"; do
        WARMING=1 "$side" >/dev/null
        : >"$SHARED/$side.times"
    done
    for ((round = 0; busy; round++)); do
        [ $round -lt $((2 * count + 2)) ] || fail 'most runs hang'
        busy=0
        for i in "${!sides[@]}"; do
            side=${sides[(round + i) % ${#sides[@]}]}
            [ "$(wc -l <"$SHARED/$side.times")" -lt "$count" ] || continue
            "$side" >>"$SHARED/$side.times"
            busy=1
        done
    done
}

# median FUNCTION [COLUMN]: of what it printed in the last in_turn.
median() {
    cut -d ' ' -f "${2:-1}" "$SHARED/$1.times" | sort -g |
        awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# From now on each agent that starts on n1 adds a line to the file "agents".
count_agents() {
    local agent=$SHARED/mpiwarden/bin/mpiwarden-agent
    mv "$agent" "$agent.real"
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/sh' "[ \$(uname -n) != n1 ] || echo \$1 >>$INSIDE/home/agents" \
        'exec "$0.real" "$@"' >"$agent"
    chmod 755 "$agent"
}

# warden_files NAME...: those files of the running mpiwarden's folder in /proc.
# shellcheck disable=SC2016
warden_files() { on n1 sh -c 'cd /proc/$(pgrep -ox mpiwarden) && cat $0' "$*"; }

# start_held ARG...: start ./chatter wrapped; it stays until `release`.
start_held() {
    rm -f 'done'
    touch hold
    start_wrapped ./chatter "$@" </dev/null
}
release() {
    rm hold
    finish
    assert_status 0
}
