/* Ctrl-C and its kin. The console gives each to the launcher too, so none is passed on.
 */
#include "base/signals.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/windows/native.h"

/* Longer than Windows waits for a process once its console is closing. */
enum { CLOSING_MS = 30000 };

static atomic_int interruption;

static BOOL WINAPI on_event(DWORD event)
{
    if (event == CTRL_LOGOFF_EVENT)
        return FALSE;
    const bool typed = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    int none = 0;
    (void)atomic_compare_exchange_strong(&interruption, &none,
                                         typed ? SIGINT : SIGTERM);
    /* Returning would end us, and the launcher before it has ended its ranks. */
    if (!typed)
        Sleep(CLOSING_MS);
    return TRUE;
}

void signals_catch(void)
{
    (void)SetConsoleCtrlHandler(on_event, TRUE);
}

/* A group of its own would make the launcher deaf to Ctrl-C. */
bool signals_have_terminal(void)
{
    return true;
}

void signals_forward_to(const struct process *process)
{
    /* It missed one that came while it was starting. */
    if (process && !process->ended && interruption)
        native_end_tree(process, STATUS_CONTROL_C_EXIT);
}

int signals_interruption(void)
{
    return interruption;
}

int signals_take_passed(void)
{
    return 0;
}

bool signals_suspended(void)
{
    return false;
}

void signals_die_of(int number)
{
    (void)number;
    exit((int)STATUS_CONTROL_C_EXIT);
}
