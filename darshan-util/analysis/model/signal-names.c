#include "darshan-util/analysis/model/signal-names.h"

#include <signal.h>
#include <stddef.h>

#define SIGNAL_NAME(name) [name] = #name

const char *get_signal_name(int64_t number)
{
    static const char *const names[NSIG] = {
        SIGNAL_NAME(SIGHUP),  SIGNAL_NAME(SIGINT),    SIGNAL_NAME(SIGQUIT), SIGNAL_NAME(SIGILL),
        SIGNAL_NAME(SIGTRAP), SIGNAL_NAME(SIGABRT),   SIGNAL_NAME(SIGBUS),  SIGNAL_NAME(SIGFPE),
        SIGNAL_NAME(SIGKILL), SIGNAL_NAME(SIGUSR1),   SIGNAL_NAME(SIGSEGV), SIGNAL_NAME(SIGUSR2),
        SIGNAL_NAME(SIGPIPE), SIGNAL_NAME(SIGALRM),   SIGNAL_NAME(SIGTERM), SIGNAL_NAME(SIGXCPU),
        SIGNAL_NAME(SIGXFSZ), SIGNAL_NAME(SIGVTALRM), SIGNAL_NAME(SIGPROF), SIGNAL_NAME(SIGIO),
        SIGNAL_NAME(SIGPWR),  SIGNAL_NAME(SIGSYS)};
    return number > 0 && number < NSIG ? names[number] : NULL;
}
