# Each test runs in an empty directory, with the stand-ins and then mpiwarden on PATH.
# shellcheck shell=bash
# shellcheck source=tests/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/../common.bash"

windows_path() { printf 'Z:%s' "${1//\//\\}"; }

setup() {
    local name
    for name in $(compgen -e); do
        case $name in MPIWARDEN* | MPICH_* | MSMPI_* | CCP_* | SLURM*) unset "$name" ;; esac
    done
    WINEPATH="$(windows_path "$BUILD/tests/windows");$(windows_path "$BUILD/windows")"
    MPIWARDEN_CACHE=$(windows_path "$BATS_TEST_TMPDIR/cache")
    export WINEPATH MPIWARDEN_CACHE
    mkdir "$BATS_TEST_TMPDIR/work" && cd "$BATS_TEST_TMPDIR/work" || return
}

win() { timeout 60 wine64 "$@" 3>&-; }
mpiwarden() { win "$BUILD/windows/mpiwarden.exe" "$@"; }
parent() { win "$BUILD/tests/windows/parent.exe" "$1" mpiwarden.exe "${@:2}"; }
rank() { win "$BUILD/tests/windows/rank.exe" "$@"; }

launches() { find .. -name 'launch.*' | wc -l; }
launch_line() { paste -sd ' ' "../launch.$1"; }

# fails N...: those attempts print stdin as their abort report, with CRLF.
fails() { sed 's/$/\r/' | tee "${@/#/fail.}" >/dev/null; }

# cluster N: a survey of n1 to n6 on 10.20.0.0/16. The first N also have InfiniBand, on
# 192.168.60.0/24, and a Network Direct provider.
cluster() {
    jq -n --argjson fast "$1" '{version: 1, paths: [], nodes: [range(1; 7) | {
        hosts: "n\(.)",
        interfaces: ([{name: "Ethernet 2", address: "10.20.0.\(.)/16", mbit: 1000}] +
            [select(. <= $fast) | {name: "IPoIB", address: "192.168.60.\(.)/24",
                                   kind: "infiniband", mbit: 56000}]),
        ports: []} + if . <= $fast then {other_fabric: "network-direct"} else {} end]}' \
        >survey.json
    export MPIWARDEN_SURVEY=survey.json CCP_NODES='6 n1 2 n2 2 n3 2 n4 2 n5 2 n6 2'
}
