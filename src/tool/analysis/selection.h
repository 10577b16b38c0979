// Sets of threads and processes, as arrays of flags by id. Release them with free().
#pragma once

#include "trace/reader.h"

// An empty set, for the `threads` of a filter.
bool *select_no_threads(const struct trace *trace);
// Adds the threads with that name or tid, or whose names match it as a shell pattern. False if
// there are none.
bool select_threads_named(const struct trace *trace, const char *pattern, bool *threads);
// The filter's threads that belong to `process`.
bool *select_threads_of_process(const struct trace *trace, const struct trace_filter *filter,
                                uint32_t process);
// The processes of the filter's threads; all if it has every thread.
bool *select_processes(const struct trace *trace, const struct trace_filter *filter);
// Adds the tracks that have the GL debug groups of those threads.
void select_group_tracks(const struct trace *trace, bool *threads);
// Equal for a process's first thread before and after an exec, and otherwise for no two. Never 0.
uint64_t thread_across_execs(const struct trace *trace, uint32_t thread);

// Adds the threads of the processes with that pid, or whose program has that name. False if there
// are none.
bool select_processes_named(const struct trace *trace, const char *pattern, bool *threads);
// Without its folder and arguments. To be freed.
char *program_of_process(const struct trace_process *process);
