/* A stand-in for MS-MPI's mpiexec, steered by files in the working directory.
 *
 * Attempt N writes its arguments to ../launch.N, one a line. If there is a file fail.N,
 * it saves its stdin in ../stdin.N, leaves a rank behind, and prints the file as its
 * abort report. If not, it runs rank.exe once. Agents are run for real, once for each
 * host. A new file in the working directory would stop a retry.
 */
#include "stand_in.h"

static HANDLE running;

static BOOL WINAPI on_interrupt(DWORD event)
{
    (void)event;
    Sleep(300); /* long enough to be cut short by a parent that does not wait */
    fputs("mpiexec aborting job...\r\n", stderr);
    fflush(stderr);
    return TerminateProcess(running, (UINT)-1);
}

static FILE *numbered(const char *stem, const char *mode)
{
    const char *attempt = getenv("MPIWARDEN_ATTEMPT");
    char name[64];
    snprintf(name, sizeof name, "%s.%s", stem, attempt ? attempt : "bare");
    return fopen(name, mode);
}

static void record(wchar_t **argv)
{
    FILE *file = numbered("../launch", "wb");
    for (char word[4096]; *++argv; fprintf(file, "%s\n", word))
        WideCharToMultiByte(CP_UTF8, 0, *argv, -1, word, sizeof word, NULL, NULL);
    fclose(file);
}

/* Only ever in the tests' own Wine prefix, which keeps the name in its registry. */
static void rename_host(const wchar_t *name)
{
    if (!GetProcAddress(GetModuleHandleA("ntdll"), "wine_get_version"))
        exit(99);
    RegSetKeyValueW(
        HKEY_LOCAL_MACHINE, L"System\\CurrentControlSet\\Services\\Tcpip\\Parameters",
        L"Hostname", REG_SZ, name, (DWORD)(wcslen(name) + 1) * sizeof *name);
}

static int run_agents(wchar_t **hosts, const wchar_t *agent)
{
    wchar_t own[256];
    DWORD size = ARRAYSIZE(own);
    GetComputerNameExW(ComputerNameDnsHostname, own, &size);
    for (int i = 0; i < _wtoi(hosts[1]); i++) {
        char rank[16];
        SetEnvironmentVariableA("PMI_RANK", itoa(i, rank, 10));
        SetEnvironmentVariableA("PMI_PORT", "mpiexec's own");
        rename_host(hosts[2 + 2 * i]);
        finish(start(agent, 0, NULL, NULL));
    }
    rename_host(own);
    return 0;
}

static int fail(FILE *report)
{
    char mark[64];
    char line[128];
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION rank;
    snprintf(mark, sizeof mark, "../left.%s", getenv("MPIWARDEN_ATTEMPT"));
    snprintf(line, sizeof line, "rank.exe linger %s", mark);
    if (CreateProcessA(NULL, line, NULL, NULL, FALSE,
                       DETACHED_PROCESS | CREATE_BREAKAWAY_FROM_JOB, NULL, NULL,
                       &startup, &rank))
        await_file(mark);
    copy(stdin, numbered("../stdin", "wb"));
    copy(report, stdout);
    return -4;
}

int wmain(int argc, wchar_t **argv)
{
    wchar_t **hosts = NULL;
    use_binary_streams();
    if (is(argv[1], L"--version"))
        return puts("Unknown option: --version\r"), -1;
    if (is(argv[1], L"-help"))
        return puts("Microsoft MPI Startup Program [Version 10.1.12498.18]\r") < 0;
    for (int i = 1; i < argc; i++) {
        hosts = is(argv[i], L"-hosts") ? &argv[i] : hosts;
        if (hosts && wcsstr(argv[i], L"mpiwarden-agent"))
            return run_agents(hosts, argv[i]);
    }
    record(argv);
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    FILE *report = numbered("fail", "rb");
    if (report)
        return fail(report);
    running = start(L"rank.exe", 0, NULL, NULL);
    return finish(running);
}
