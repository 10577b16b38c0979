#include "cli/record_request.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/options.h"
#include "record/flight/flight.h"

enum { FLIGHT_UNSET = -1 }; // what `around_ns` starts as

// Of the flight recorder.
enum { LEAST_BYTES = 16 << 10, USUAL_BYTES = 64 << 20, USUAL_SAVES = 10 };
#define MOST_BYTES (UINT64_C(1) << 40)
#define USUAL_AROUND_NS (2 * NS_PER_S)
#define LONGEST_AROUND_NS (INT64_C(1) << 58)

// The target of both is a struct flight_options.
static bool option_last(const char *value, void *target, struct error *error) {
    struct flight_options *options = target;
    options->saves_at_end = true;
    return parse_size(value, &options->bytes, error) &&
           ((options->bytes >= LEAST_BYTES && options->bytes <= MOST_BYTES) ||
            error_set(error, "'%s' is not between 16k and 1024g", value));
}

static bool option_trigger(const char *value, void *target, struct error *error) {
    return flight_options_add_trigger(target, value, error);
}

// Fills in the defaults. False if the options contradict each other.
static bool flight_request_complete(struct flight_options *options, bool wants_view,
                                    struct error *error) {
    if (!options->bytes && options->triggers.count)
        options->bytes = USUAL_BYTES;
    if (options->around_ns != FLIGHT_UNSET && !options->triggers.count)
        return error_set(error, "--around goes with --trigger");
    if (options->most_saves && !options->bytes)
        return error_set(error, "--max-saves goes with --last or --trigger");
    if (wants_view && options->bytes)
        return error_set(error, "--view follows a growing file, and a flight recorder has none");
    options->around_ns = options->around_ns == FLIGHT_UNSET
                             ? USUAL_AROUND_NS
                             : min_i64(options->around_ns, LONGEST_AROUND_NS);
    options->most_saves = options->most_saves ? options->most_saves : USUAL_SAVES;
    return true;
}

enum { DEFAULT_SAMPLE_HZ = 999, MOST_SAMPLE_HZ = 100000 };

#define DEFAULT_BUFFER_BYTES (UINT64_C(24) << 20)
#define LEAST_BUFFER_BYTES (UINT64_C(4) << 10)
#define MOST_SAMPLE_BYTES (UINT64_C(1) << 40)
#define MOST_BUFFER_BYTES (UINT64_C(4) << 30)

static bool option_rate(const char *value, void *target, struct error *error) {
    int64_t hz;
    if (!parse_integer(value, 1, MOST_SAMPLE_HZ, &hz, error))
        return false;
    *(uint32_t *)target = (uint32_t)hz;
    return true;
}

static bool option_buffer(const char *value, void *target, struct error *error) {
    uint64_t *bytes = target;
    return parse_size(value, bytes, error) &&
           ((*bytes >= LEAST_BUFFER_BYTES && *bytes <= MOST_BUFFER_BYTES) ||
            error_set(error, "'%s' is not between 4k and 4g", value));
}

static bool option_interval(const char *value, void *target, struct error *error) {
    uint64_t *bytes = target;
    return parse_size(value, bytes, error) &&
           ((*bytes && *bytes <= MOST_SAMPLE_BYTES) ||
            error_set(error, "'%s' is not between 1 and 1024g", value));
}

static bool option_on_full(const char *value, void *target, struct error *error) {
    int choice;
    if (!parse_choice(value, WORDS("wait", "drop"), &choice, error))
        return false;
    *(bool *)target = choice == 1;
    return true;
}

static bool add_pid(struct attach_request *request, const char *text, struct error *error) {
    int64_t pid;
    if (!parse_integer(text, 1, INT32_MAX, &pid, error))
        return false;
    ARRAY_EACH (named, &request->pids)
        if (*named == pid)
            return true;
    ARRAY_PUSH(&request->pids, (uint32_t)pid);
    return true;
}

// Also as pidof and pgrep separate them.
static bool option_pids(const char *value, void *target, struct error *error) {
    char *list = string_copy(value);
    bool is_valid = true;
    for (const char *rest = list; is_valid && rest;) {
        char *end = strpbrk(rest, ", \n");
        if (end)
            *end = '\0';
        is_valid = add_pid(target, rest, error);
        rest = end ? end + 1 : NULL;
    }
    free(list);
    return is_valid;
}

static bool option_length(const char *value, void *target, struct error *error) {
    return option_duration(value, target, error) &&
           (*(int64_t *)target > 0 || error_set(error, "'%s' is no time at all", value));
}

static const char *fault_of_subject(const struct session_options *session, bool has_command) {
    if (session_obstacle(session))
        return session_obstacle(session);
    if (!session->attach.pids.count)
        return !has_command ? "no command to run, and no -p PID to attach to"
               : session->duration_ns || session->ignores_seccomp || session->attach.omits_children
                   ? "--duration, --no-children and --ignore-seccomp go with -p"
                   : NULL;
    if (has_command)
        return "give a command or -p PID, not both";
    if (session->heap || session->heap_sample_bytes || session->locks ||
        call_request_needs_hooks(&session->calls))
        return "--heap, --locks, --calls, --gl and --gpu preload a library, so they need a command and not -p";
    return NULL;
}

static bool option_calls(const char *value, void *target, struct error *error) {
    return call_request_add(target, value, error);
}

static bool option_functions(const char *value, void *target, struct error *error) {
    return function_filter_add(target, value, error);
}

bool record_request_parse(struct record_request *request, int argc, char **argv, int *status) {
    *request = (struct record_request){.session = {.output = "trace.weft",
                                                   .flight.around_ns = FLIGHT_UNSET,
                                                   .buffer_bytes = DEFAULT_BUFFER_BYTES}};
    struct session_options *session = &request->session;
    bool gl = false, gpu = false, call_stacks = false;
    bool no_sample = false;
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write the trace (trace.weft)", option_text,
         &session->output},
        {"pid", 'p', "PID", "attach to running processes, as PID,PID or with -p repeated",
         option_pids, &session->attach},
        {"no-children", 0, NULL, "with -p: leave out their descendants", option_flag,
         &session->attach.omits_children},
        {"duration", 0, "TIME", "with -p: stop after that long, not only at Ctrl-C", option_length,
         &session->duration_ns},
        {"ignore-seccomp", 0, NULL, "with -p: take zones even of a process that filters its calls",
         option_flag, &session->ignores_seccomp},
        {"sample", 0, "HZ", "CPU samples a second on each thread (999)", option_rate,
         &session->sample_hz},
        {"no-sample", 0, NULL, "use no kernel source: no samples and no waits", option_flag,
         &no_sample},
        {"no-scripts", 0, NULL, "leave out the frames of Python and Lua", option_flag,
         &session->omits_scripts},
        {"waits", 0, NULL, "record where each thread blocks, and who wakes it", option_flag,
         &session->waits},
        {"etw", 0, NULL, "on Windows, elevated: sample with the kernel logger", option_flag,
         &session->etw},
        {"locks", 0, NULL, "record waits for mutexes, and who held them", option_flag,
         &session->locks},
        {"heap", 0, NULL, "record every allocation, with its stack", option_flag, &session->heap},
        {"heap-sample", 0, "BYTES", "record one allocation in about that many bytes",
         option_interval, &session->heap_sample_bytes},
        {"stacks", 0, NULL, "take the stack of every zone and message", option_flag,
         &session->takes_all_stacks},
        {"calls", 0, "PATTERN,...", "record calls into libraries: [!][CALLER:]NAME[@LIBRARY]",
         option_calls, &session->calls},
        {"gl", 0, NULL, "record all GL, GLES, EGL and GLX calls, and swaps as frames", option_flag,
         &gl},
        {"gpu", 0, NULL, "the same, with the GPU's time for frames, groups and draws", option_flag,
         &gpu},
        {"call-stacks", 0, NULL, "take the stack of each of those calls", option_flag,
         &call_stacks},
        {"functions", 0, "PATTERN,...", "of -finstrument-functions keep only these; ! excludes",
         option_functions, &session->functions},
        {"function-depth", 0, "N", "keep only functions up to that depth", option_limit,
         &session->functions.most_depth},
        {"function-min", 0, "TIME", "keep only functions that take that long", option_duration,
         &session->functions.least_ns},
        {"last", 0, "SIZE", "keep only the newest events; save them at the end and on SIGUSR1",
         option_last, &session->flight},
        {"trigger", 0, "NAME>TIME", "save the time around each slower zone or frame of that name",
         option_trigger, &session->flight},
        {"around", 0, "TIME", "how much before and after it (2s)", option_duration,
         &session->flight.around_ns},
        {"max-saves", 0, "N", "the most files that the program may cause (10)", option_limit,
         &session->flight.most_saves},
        {"buffer", 0, "SIZE", "memory for events on their way to the recorder (24m)", option_buffer,
         &session->buffer_bytes},
        {"on-full", 0, "wait|drop", "what a thread does when that is full (wait)", option_on_full,
         &session->drops_when_full},
        {"leave-children", 0, NULL, "stop when the command ends, even if its children live on",
         option_flag, &session->leaves_children},
        {"view", 0, NULL, "show the trace in a browser as it grows", option_flag,
         &request->wants_view},
    };
    const struct syntax syntax = {
        .command = "record",
        .usage = "[OPTIONS] {[--] COMMAND... | -p PID[,PID...]}",
        .description =
            "Runs the command, and records it and all that it starts until they end.\n"
            "With -p it records running processes and their descendants, and leaves them running.",
        .options = options,
        .option_count = COUNT_OF(options),
        .options_come_first = true,
        .usage_status = EXIT_WEFT_FAILED,
    };
    struct operands operands;
    if (!options_parse(&syntax, argc, argv, &operands, status))
        return false;
    session->calls.wire.flags = (gl || gpu ? WIRE_CALLS_GL : 0) | (gpu ? WIRE_CALLS_GPU : 0) |
                                (call_stacks ? WIRE_CALLS_WITH_STACKS : 0);
    struct error error;
    const char *fault = !call_request_check(&session->calls, &error) ? error.message
                        : !flight_request_complete(&session->flight, request->wants_view, &error)
                            ? error.message
                        : no_sample && session->sample_hz ? "--sample contradicts --no-sample"
                        : no_sample && session->etw       ? "--etw contradicts --no-sample"
                        : no_sample && session->waits     ? "--waits contradicts --no-sample"
                                                      : fault_of_subject(session, operands.count);
    if (fault) {
        *status = usage_error(&syntax, "%s", fault);
        return false;
    }
    session->argv = operands.words;
    session->heap |= session->heap_sample_bytes != 0;
    if (!no_sample && !session->sample_hz)
        session->sample_hz = DEFAULT_SAMPLE_HZ;
    return true;
}

void record_request_release(struct record_request *request) {
    ARRAY_FREE(&request->session.attach.pids);
    call_request_free(&request->session.calls);
    function_filter_free(&request->session.functions);
    flight_options_free(&request->session.flight);
}
