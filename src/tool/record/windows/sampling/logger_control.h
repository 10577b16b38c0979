// Starts and stops a session of Windows' kernel logger, which outlives the process that starts it.
// Each is named after the pid of its recorder. Intervals are in units of 100 ns.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <wchar.h>

enum { LOGGER_NAME_UNITS = 32, LOGGER_INTERVAL_NS = 100 };

void logger_name(uint32_t pid, wchar_t name[LOGGER_NAME_UNITS]);
// The whole system has one interval between samples. 0 if it is not known.
uint32_t logger_interval(void);

// Call logger_stop() even if it fails.
bool logger_start(uint32_t pid, uint32_t interval, bool waits, bool *has_stacks,
                  struct error *error);
// Has the buffers delivered that are not full yet.
void logger_flush(uint32_t pid);
// Restores the interval unless that is 0. Returns how many records were lost, at least.
uint64_t logger_stop(uint32_t pid, uint32_t former_interval);
