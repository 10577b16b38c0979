// How to record the waits that a trace lacks, on the system that it is of.
#include "reports/report.h"
#include "trace/labels.h"

static const char *options_for(const struct trace *trace) {
    return trace_is_of_windows(trace) ? "--etw --waits" : "--waits";
}

// Without hooks on libc's calls, only the kernel can tell what a wait is for.
static bool needs_root(const struct trace *trace) {
    return !trace_is_of_windows(trace) && trace_info(trace, "attached", 0);
}

static bool was_unsampled(const struct trace *trace) {
    return !trace_info(trace, "sample_hz", 0) && !trace_info(trace, "imported", 0);
}

const char *text_of_advice_on_waits(struct report *report, const char *purpose) {
    const struct trace *trace = report->trace;
    return text_of(report, "Record with %s%s %s.", options_for(trace),
                   trace_is_of_windows(trace) ? ", from an elevated prompt,"
                   : was_unsampled(trace)     ? ", and without --no-sample,"
                   : needs_root(trace)        ? ", as root,"
                                              : "",
                   purpose);
}

static const char *text_of_subject(struct report *report) {
    enum { LONGEST_COMMAND = 120 };
    const char *command = trace_info(report->trace, "command", 0),
               *pids = trace_info(report->trace, "attached", 0);
    if (pids)
        return text_of(report, "-p %s", pids[strspn(pids, "0123456789,")] ? "PID" : pids);
    bool can_be_run = command && strlen(command) <= LONGEST_COMMAND &&
                      !trace_info(report->trace, "imported", 0) &&
                      !trace_info(report->trace, MERGED_KEY, 0);
    return text_of(report, "-- %s", can_be_run ? command : "COMMAND");
}

const char *text_of_recording_waits(struct report *report) {
    return text_of(report, "%sweft record %s %s", needs_root(report->trace) ? "sudo " : "",
                   options_for(report->trace), text_of_subject(report));
}
