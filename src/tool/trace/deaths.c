#include "trace/deaths.h"

#include "base/array.h"

static const struct {
    const char *name;
    bool is_crash;
} signals[] = {
    [1] = {"SIGHUP", false},     [2] = {"SIGINT", false},   [3] = {"SIGQUIT", false},
    [4] = {"SIGILL", true},      [5] = {"SIGTRAP", true},   [6] = {"SIGABRT", true},
    [7] = {"SIGBUS", true},      [8] = {"SIGFPE", true},    [9] = {"SIGKILL", false},
    [10] = {"SIGUSR1", false},   [11] = {"SIGSEGV", true},  [12] = {"SIGUSR2", false},
    [13] = {"SIGPIPE", false},   [14] = {"SIGALRM", false}, [15] = {"SIGTERM", false},
    [16] = {"SIGSTKFLT", false}, [24] = {"SIGXCPU", false}, [25] = {"SIGXFSZ", false},
    [26] = {"SIGVTALRM", false}, [27] = {"SIGPROF", false}, [29] = {"SIGIO", false},
    [30] = {"SIGPWR", false},    [31] = {"SIGSYS", true},
};

static const struct {
    uint32_t code;
    const char *name;
} exceptions[] = {
    {0x80000003, "breakpoint"},
    {0xc0000005, "access violation"},
    {0xc0000006, "page error"},
    {0xc000001d, "illegal instruction"},
    {0xc000008e, "division by zero"},
    {0xc0000094, "division by zero"},
    {0xc0000095, "integer overflow"},
    {0xc0000096, "privileged instruction"},
    {0xc00000fd, "stack overflow"},
    {0xc0000135, "DLL not found"},
    {0xc0000139, "function not found in a DLL"},
    {0xc0000142, "DLL failed to start"},
    {0xc0000374, "heap corruption"},
    {0xc0000409, "fast fail"},
    {0xc000041d, "exception in a callback"},
    {0xe06d7363, "uncaught C++ exception"},
};

const char *trace_signal_name(uint32_t signal) {
    return signal < COUNT_OF(signals) ? signals[signal].name : NULL;
}

const char *trace_exception_name(const struct trace_process *process) {
    for (size_t i = 0; process->ending == TRACE_EXITED && i < COUNT_OF(exceptions); i++)
        if (exceptions[i].code == process->status)
            return exceptions[i].name;
    return NULL;
}

bool trace_has_crashed(const struct trace_process *process) {
    return process->ending == TRACE_KILLED
               ? process->status < COUNT_OF(signals) && signals[process->status].is_crash
               : trace_exception_name(process) != NULL;
}
