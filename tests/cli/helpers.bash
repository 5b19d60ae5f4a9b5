# Black-box tests: `load helpers`. Each test runs in an empty directory, with the built
# mpiwarden on PATH and a private HOME, MPIWARDEN_SITE and MPIWARDEN_CACHE. A file that
# has its own setup() calls sandbox first.
# shellcheck shell=bash
# shellcheck source=tests/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/../common.bash"

setup() { sandbox; }

sandbox() {
    local name
    for name in $(compgen -e); do
        case $name in
            MPIWARDEN* | XDG_* | SLURM* | PBS_* | LSB_* | PE_* | FLUX_* | OMPI_* | PRTE_* | \
                PMI* | HYDRA_* | I_MPI_* | MPICH_* | MPIR_* | MV2_* | MVP_* | UCX_* | FI_*)
                unset "$name"
                ;;
        esac
    done
    export HOME=$BATS_TEST_TMPDIR/home MPIWARDEN_SITE=$BATS_TEST_TMPDIR/site \
        MPIWARDEN_CACHE=$BATS_TEST_TMPDIR/cache
    STAND_INS=$BATS_TEST_TMPDIR/mpi/bin CALLS=$BATS_TEST_TMPDIR/calls
    mkdir -p "$HOME" "$MPIWARDEN_SITE" "$STAND_INS" "$CALLS" "$BATS_TEST_TMPDIR/work"
    PATH=$STAND_INS:$BUILD/bin:$PATH
    cd "$BATS_TEST_TMPDIR/work" || return
}

# Each writes its stdin to that profile.
site_profile() { cat >"$MPIWARDEN_SITE/mpiwarden.ini"; }
user_profile() {
    mkdir -p "$HOME/.config/mpiwarden"
    cat >"$HOME/.config/mpiwarden/mpiwarden.ini"
}

# stand_in KIND [NAME]: put a launcher called NAME (mpirun) first on PATH, in
# $STAND_INS. KIND names a file in versions/, which is its answer to --version.
stand_in() {
    local version=$TOP/tests/cli/versions/$1 path=$STAND_INS/${2:-mpirun}
    [ -f "$version" ] || fail "no stand-in of the kind $1" || return
    printf '#!/bin/bash\nversion=%q calls=%q\n. %q\n' \
        "$version" "$CALLS" "$TOP/tests/cli/stand_in.bash" >"$path"
    chmod +x "$path"
}

# on_launch SCRIPT, on_survey SCRIPT: the bash code that a stand-in runs for a job, or
# when asked to start agents. It sees the launcher's arguments in "$@" and the call's
# number in $call. Without it a job succeeds and a survey fails, both in silence.
on_launch() { printf '%s\n' "$1" >"$CALLS/launch.bash"; }
on_survey() { printf '%s\n' "$1" >"$CALLS/survey.bash"; }

# How often a stand-in was called for each.
launches() { find "$CALLS" -name 'launch.*.argv' | wc -l; }
surveys() { find "$CALLS" -name 'survey.*.argv' | wc -l; }

# launch_words [N], launch_line [N], launch_env [N]: what the Nth job (the last) got:
# its arguments one a line, the same joined by spaces, and its environment.
launch_words() { tr '\0' '\n' <"$CALLS/launch.${1:-$(launches)}.argv"; }
launch_line() { launch_words "$@" | paste -sd ' '; }
launch_env() { tr '\0' '\n' <"$CALLS/launch.${1:-$(launches)}.env"; }

# Sets $FAULT to an error that a setting cures, and $FAIL_ONCE to code for on_launch with
# which the first attempt fails by it.
# shellcheck disable=SC2016,SC2034
curable_fault() {
    export FAULT='[7.1] [n1:7:0] cma_ep.c:81 UCX ERROR process_vm_readv(pid=8) returned -1: Operation not permitted'
    FAIL_ONCE='[ "$MPIWARDEN_ATTEMPT" != 1 ] || { echo "$FAULT" >&2; exit 1; }'
}
