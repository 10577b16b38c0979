// What a process's status means. The numbers are the recording system's, whichever reads them.
#pragma once

#include "trace/rows.h"

#include <stdbool.h>

enum { TRACE_FIRST_REALTIME_SIGNAL = 34, TRACE_LAST_REALTIME_SIGNAL = 64 };

// Of Linux. NULL for a real-time signal, or a number that is none.
const char *trace_signal_name(uint32_t signal);
// Windows ends a process that crashes with the exception's code. NULL for any other ending.
const char *trace_exception_name(const struct trace_process *process);
bool trace_has_crashed(const struct trace_process *process);
