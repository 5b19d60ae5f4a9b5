#!/usr/bin/env bats
# Arguments, streams, exit codes and process trees, as Windows has them.
load helpers

@test "a healthy job is quiet, and its arguments arrive as they were" {
    local words=('a b' '' 'say "hi"' "C:\\dir with space\\" 'x\"y' '%PATH%' '*' 'a&b' 'Größe-数')
    run mpiwarden /NP 2 rank.exe "${words[@]}"
    assert_status 0
    assert_quiet
    assert_equal "$(tail -n +5 ../launch.1)" "$(printf '%s\n' /NP 2 rank.exe "${words[@]}")"
}

@test "all 32 bits of an exit code are kept, also when stepping aside" {
    run parent wait --report report.json -n 2 rank.exe exit 0xc0000005
    assert_equal "$(jq .status report.json)" $((0xc0000005 - (1 << 32)))
    assert_contains "$output" 'exit code c0000005'
    assert_equal "$(launches)" 1
    run parent wait -novel rank.exe exit 0x100
    assert_said '"-novel" is not one'
    assert_contains "$output" 'exit code 00000100'
    assert_equal "$(launch_line bare)" '-novel rank.exe exit 0x100'
}

@test "bytes pass through stdin and stdout untouched" {
    { printf 'a\r\nb\n\032\0'; head -c 3000000 /dev/urandom; } >sent
    parent pipe -n 1 rank.exe cat <sent >received
    cmp sent received
}

@test "a reader that closes its pipe closes the job's" {
    run parent close -n 1 rank.exe flood
    assert_contains "$output" 'exit code 00000020'
}

@test "Ctrl-C is left to the launcher, whose exit code is kept" {
    parent interrupt -n 1 rank.exe linger ready >log 2>&1
    assert_contains "$(<log)" $'mpiexec aborting job...\r\nexit code ffffffff'
    assert_equal "$(launches)" 1
    rank gone ready
}

@test "killing mpiwarden ends the launcher's whole tree" {
    parent kill -n 1 rank.exe linger ready >log 2>&1
    PATIENCE=10 eventually rank gone ready
}

@test "a sweep ends the attempt's processes and no others" {
    local agent=$BUILD/windows/mpiwarden-agent.exe tag=0123456789abcdef
    MPIWARDEN_ID=one rank linger first &
    MPIWARDEN_ID=one-more rank linger second &
    eventually test -e first -a -e second
    win "$agent" sweep $tag 20 one
    rank gone first
    run ! rank gone second
    win "$agent" sweep $tag 20 one-more
    rank gone second
}

@test "the wrapper finds the real mpiexec behind itself, in a folder of any name" {
    cp -r "$BUILD/windows" 'Mein Ördner'
    WINEPATH="$(windows_path "$PWD/Mein Ördner");$WINEPATH"
    MPIWARDEN_PROFILE=winsock-direct run win 'Mein Ördner/mpiexec.exe' -hosts 2 n1 n2 rank.exe
    assert_status 0
    assert_quiet
    assert_contains "$(launch_line 1)" '-genv MPICH_SOCKET_SBUFFER_SIZE 0'
}

@test "a dry run's command runs when pasted into cmd" {
    run --separate-stderr mpiwarden --dry-run -n 2 rank.exe 'a b' c
    assert_equal "$(launches)" 0
    printf '%s\r\n' "$output" >pasted.bat
    win cmd /c pasted.bat
    assert_equal "$(tail -n 3 ../launch.1)" $'rank.exe\na b\nc'
}

@test "a damaged program is the launcher's business" {
    for size in 0 70 300 1500; do
        head -c $size "$BUILD/tests/windows/rank.exe" >cut$size.exe
        run mpiwarden --dry-run -n 2 cut$size.exe
        assert_status 0
    done
}
