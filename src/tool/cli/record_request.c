#include "cli/record_request.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/units.h"
#include "cli/flight_request.h"
#include "cli/offers.h"
#include "cli/options.h"

enum { DEFAULT_SAMPLE_HZ = 999, CONTINUOUS_SAMPLE_HZ = 99, MOST_SAMPLE_HZ = 100000 };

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
    const struct attach_request *attach = &session->attach;
    if (attach->omits_children && !attach->pids.count)
        return "--no-children goes with -p";
    if (!attach_request_is_made(attach))
        return !has_command ? "no command to run, and no -p PID to attach to"
               : session->duration_ns || session->ignores_seccomp
                   ? "--duration and --ignore-seccomp go with -p, --cgroup, --unit or --all"
                   : NULL;
    if (has_command && attach->pids.count)
        return "give a command or -p PID, not both";
    if (has_command + !!attach->pids.count + !!attach->cgroup + !!attach->unit + attach->is_all > 1)
        return "give only one of a command, -p, --cgroup, --unit and --all";
    if (attach_request_is_cpu_wide(attach) && !session->sample_hz)
        return "--cgroup, --unit and --all need the kernel's samples, so not --no-sample";
    if (attach->is_all && (session->heap || session->heap_sample_bytes || session->locks ||
                           session->probes.wire.rule_count))
        return "--heap, --locks and --probe load hooks into each process, so they do not go with --all";
    if (call_request_is_of_libraries(&session->calls))
        return system_offers("record", "probe")
                   ? "--calls, --gl, --vulkan and --gpu preload a library, so they need a command; with -p try --probe"
                   : "--calls, --gl and --gpu need a command, and do not go with -p";
    return NULL;
}

static bool option_calls(const char *value, void *target, struct error *error) {
    return call_request_add(target, value, error);
}

static bool option_probe(const char *value, void *target, struct error *error) {
    struct session_options *session = target;
    session->probes.is_of_probes = true;
    session->calls.wire.flags |= WIRE_CALLS_PROBES;
    return call_request_add(&session->probes, value, error);
}

static bool option_frame_at(const char *value, void *target, struct error *error) {
    struct call_request *probes = &((struct session_options *)target)->probes;
    uint32_t first = probes->wire.rule_count;
    bool is_sound = option_probe(value, target, error);
    while (first < probes->wire.rule_count)
        probes->marks_frames[first++] = true;
    return is_sound;
}

// A later value replaces an earlier one.
static bool option_label(const char *value, void *target, struct error *error) {
    struct session_options *session = target;
    size_t length =
        strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
    if (!length || value[length] != '=')
        return error_set(
            error, "'%.200s' is not KEY=VALUE, with a key of letters, digits, '_', '.' and '-'",
            value);
    if (strchr(value, '\n'))
        return error_set(error, "a label is one line");
    ARRAY_EACH (label, &session->labels)
        if (strncmp(*label, value, length + 1) == 0)
            return (*label = value);
    ARRAY_PUSH(&session->labels, value);
    return true;
}

static bool option_counters(const char *value, void *target, struct error *error) {
    return event_request_add_counters(target, value, error);
}

static bool option_sample_event(const char *value, void *target, struct error *error) {
    return event_request_set_sampled(target, value, error);
}

static bool option_functions(const char *value, void *target, struct error *error) {
    return function_filter_add(target, value, error);
}

// In the order of their names.
enum { PRESET_GAME = 1 << 0, PRESET_SERVER = 1 << 1, PRESET_MEMORY = 1 << 2 };

static bool option_preset(const char *value, void *target, struct error *error) {
    int choice;
    if (!parse_choice(value, WORDS("game", "server", "memory"), &choice, error))
        return false;
    *(unsigned *)target |= 1U << choice;
    return true;
}

// A preset leaves out what this system or this way of recording cannot have.
static void add_if_possible(struct session_options *session, bool *source, bool has_command) {
    bool was_asked = *source;
    *source = true;
    *source = was_asked || !fault_of_subject(session, has_command);
}

static void apply_presets(struct session_options *session, unsigned presets, bool has_command) {
    if (presets & (PRESET_GAME | PRESET_SERVER)) {
        add_if_possible(session, &session->locks, has_command);
        if (session->sample_hz)
            add_if_possible(session, &session->waits, has_command);
    }
    // There is no memory hunt without it, so its faults are told.
    session->heap |= (presets & PRESET_MEMORY) != 0;
}

bool record_request_parse(struct record_request *request, int argc, char **argv, int *status) {
    *request = (struct record_request){
        .session = {.flight.around_ns = FLIGHT_UNSET, .buffer_bytes = DEFAULT_BUFFER_BYTES}};
    struct session_options *session = &request->session;
    bool gl = false, vulkan = false, gpu = false, gpu_draws = false, call_stacks = false;
    bool no_sample = false;
    unsigned presets = 0;
    const struct cli_option options[] = {
        {"output", 'o', "FILE", "where to write the trace (trace.weft)", option_text,
         &session->output},
        {"preset", 0, "JOB", "game, server or memory: the sources for it, to which options add",
         option_preset, &presets},
        {"label", 0, "KEY=VALUE", "keep that with the trace, such as version=1.4; may be repeated",
         option_label, session},
        {"host", 0, "[USER@]HOST", "record there, through ssh, into a file here", option_text,
         &request->host},
        {"host-weft", 0, "PATH", "where that host has weft, if not in its PATH", option_text,
         &request->host_weft},
        {"pid", 'p', "PID", "attach to running processes, as PID,PID or with -p repeated",
         option_pids, &session->attach},
        {"cgroup", 0, "PATH", "attach to all that runs in this cgroup", option_text,
         &session->attach.cgroup},
        {"unit", 0, "NAME", "attach to all that runs in this systemd unit", option_text,
         &session->attach.unit},
        {"all", 0, NULL, "attach to all that runs on the machine", option_flag,
         &session->attach.is_all},
        {"no-children", 0, NULL, "with -p: leave out their descendants", option_flag,
         &session->attach.omits_children},
        {"duration", 0, "TIME", "when attached: stop after that long, not only at Ctrl-C",
         option_length, &session->duration_ns},
        {"ignore-seccomp", 0, NULL, "when attached: take zones even under a filter of system calls",
         option_flag, &session->ignores_seccomp},
        {"sample", 0, "HZ", "CPU samples a second on each thread (999; with --every, 99)",
         option_rate, &session->sample_hz},
        {"sample-event", 0, "EVENT",
         "sample on that in place of time, such as cache-misses or page-faults/10",
         option_sample_event, &session->events},
        {"counters", 0, "[EVENT,...]", "count cycles, instructions and misses, or those events",
         option_counters, &session->events},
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
        {"memory", 0, NULL, "split the resident size, and sample page faults; --heap does too",
         option_flag, &session->memory},
        {"stacks", 0, NULL, "take the stack of every zone and message", option_flag,
         &session->takes_all_stacks},
        {"calls", 0, "PATTERN,...", "record calls into libraries: [!][CALLER:]NAME[@LIBRARY]",
         option_calls, &session->calls},
        {"probe", 0, "PATTERN,...", "time any function: [!]NAME[@MODULE], or usdt:PROVIDER:NAME",
         option_probe, session},
        {"frame-at", 0, "FUNCTION", "probe it, and start a frame at each call", option_frame_at,
         session},
        {"gl", 0, NULL, "record all GL, GLES, EGL and GLX calls, and swaps as frames", option_flag,
         &gl},
        {"vulkan", 0, NULL, "record all Vulkan calls and device memory, and presents as frames",
         option_flag, &vulkan},
        {"gpu", 0, NULL, "add the GPU's times to --gl or --vulkan; alone, to both", option_flag,
         &gpu},
        {"gpu-draws", 0, NULL, "the same, with the time of each draw", option_flag, &gpu_draws},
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
        {"every", 0, "TIME", "write a trace for each such period, into the folder that -o names",
         option_every, &session->flight},
        {"keep", 0, "TIME|SIZE", "of those remove the oldest beyond that, such as 24h or 10g",
         option_keep, &session->flight},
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
        .usage =
            system_offers("record", "cgroup")
                ? "[OPTIONS] {[--] COMMAND... | -p PID[,PID...] | --cgroup PATH | --unit NAME | --all}"
                : "[OPTIONS] {[--] COMMAND... | -p PID[,PID...]}",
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
    session->calls.may_lack_graphics = !gl && !vulkan && !gpu && !gpu_draws;
    gpu |= gpu_draws || (presets & PRESET_GAME && operands.count && call_request_can_have_gl());
    if (gpu && !gl && !vulkan) {
        gl = true;
        vulkan = call_request_can_have_vulkan();
    }
    session->calls.wire.flags |= (vulkan ? WIRE_CALLS_VULKAN : 0) |
                                 (gpu_draws ? WIRE_CALLS_GPU_DRAWS : 0) | (gl ? WIRE_CALLS_GL : 0) |
                                 (gpu ? WIRE_CALLS_GPU : 0) |
                                 (call_stacks ? WIRE_CALLS_WITH_STACKS : 0);
    bool has_rate = session->sample_hz;
    if (!no_sample && !has_rate)
        session->sample_hz = session->flight.every_ns ? CONTINUOUS_SAMPLE_HZ : DEFAULT_SAMPLE_HZ;
    apply_presets(session, presets, operands.count);
    struct error error;
    const char *fault =
        !call_request_check(&session->calls, &error) ||
                !call_request_check(&session->probes, &error)
            ? error.message
        : !flight_request_complete(&session->flight, request->wants_view, session->output, &error)
            ? error.message
        : request->host_weft && !request->host ? "--host-weft goes with --host"
        : request->host && session->flight.bytes
            ? "--last, --trigger and --every write several files, so they do not go with --host"
        : no_sample && has_rate ? "--sample contradicts --no-sample"
        : no_sample && (session->events.counter_count || *session->events.sampled.name)
            ? "--counters and --sample-event contradict --no-sample"
        : no_sample && session->etw   ? "--etw contradicts --no-sample"
        : no_sample && session->waits ? "--waits contradicts --no-sample"
                                      : fault_of_subject(session, operands.count);
    if (fault) {
        *status = usage_error(&syntax, "%s", fault);
        return false;
    }
    session->argv = operands.words;
    session->output = session->output ? session->output : "trace.weft";
    session->heap |= session->heap_sample_bytes != 0;
    session->memory |= session->heap && system_offers("record", "memory");
    return true;
}

void record_request_release(struct record_request *request) {
    ARRAY_FREE(&request->session.attach.pids);
    ARRAY_FREE(&request->session.labels);
    call_request_free(&request->session.calls);
    call_request_free(&request->session.probes);
    function_filter_free(&request->session.functions);
    flight_options_free(&request->session.flight);
}
