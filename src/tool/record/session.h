// One recording, from the launch of the command, or the attaching, to the end of the file.
#pragma once

#include "base/error.h"
#include "record/attach_request.h"
#include "record/call_request.h"
#include "record/event_request.h"
#include "record/flight/flight.h"
#include "record/function_filter.h"
#include "record/tasks/tasks.h"

struct session_progress {
    int64_t elapsed_ns;
    uint64_t zones, samples, allocations, calls, bytes;
    bool has_losses;
};

// Called on the thread that called session_run().
struct session_observer {
    void (*notice)(void *context, const char *line);
    // A few times a second, and with NULL before the recorder is suspended.
    void (*progress)(void *context, const struct session_progress *progress);
    void *context;
};

struct session_options {
    char *const *argv;
    struct attach_request attach; // instead of running `argv`
    int64_t duration_ns;          // of an attachment; 0 for until a signal or the processes' end
    bool ignores_seccomp;
    const char *output;
    ARRAY(const char *) labels; // KEY=VALUE
    uint32_t sample_hz;         // 0 for no kernel source
    struct event_request events;
    bool waits;
    bool etw;
    bool locks;
    bool heap, memory;
    uint64_t heap_sample_bytes; // 0 for every block
    bool takes_all_stacks;
    bool omits_scripts;
    struct call_request calls, probes;
    struct function_filter functions;
    struct flight_options flight;
    uint64_t buffer_bytes;
    bool drops_when_full;
    bool leaves_children; // end with the first process, or the named ones, rather than the last
    struct session_observer observer;
};

struct session_result {
    bool has_run;
    int exec_failure;     // the errno, if that is why it has not
    int exit_status;      // of the first process, as a shell would give it
    bool was_interrupted; // it died of a Ctrl-C that the shell got too
    bool was_killed;      // or has crashed
    int64_t cpu_ns;       // as the system has counted it; 0 or less if that is not known
    int64_t stalled_ns;   // for which threads waited for the recorder, added up
    bool has_gaps;        // a source gave nothing or too little, and the observer was told
    struct session_progress totals;
    struct task_counts tasks;
    bool is_cut_short; // the trace, by a failure to write it
    char *path;        // of the trace or the last save; NULL for a stream. Release with free().
};

// Why this system cannot record with those options, or NULL.
const char *session_obstacle(const struct session_options *options);

// Takes over the process's signals, standard input and standard output.
bool session_run(const struct session_options *options, struct session_result *result,
                 struct error *error);
