// The tables of a trace and their rows. Zones and the heap have codecs of their own: see zones.h
// and heap.h.
//
// Glossary
//   process   one program image: an exec ends one and starts another with the same pid
//   site      a name that the program gave, with its place in the source
//   module    one build of an executable or library
//   location  an instruction of a module
//   stack     a location and the stack of its caller
//
// Times are nanoseconds from the start of the recording. Ids are dense, start at 1, and 0 means
// none. Strings are never NULL when read; they hold any byte but NUL and need not be UTF-8.
//
// To add a column, append it to its table in schema.c: older traces read it as 0 or "". Table
// numbers, column order and the values of the enums here are part of the file format.
#pragma once

#include <stdint.h>

enum trace_table {
    // Definitions, which the reader keeps in memory. A later row replaces one with the same id.
    TRACE_INFO = 1,
    TRACE_PROCESSES = 2,
    TRACE_THREADS = 3,
    TRACE_SITES = 4,
    TRACE_MODULES = 5,
    TRACE_LOCATIONS = 6,
    TRACE_STACKS = 7,
    TRACE_SYMBOLS = 8,
    TRACE_POOLS = 9,
    // Events, which the reader streams.
    TRACE_FIRST_EVENT_TABLE = 32,
    TRACE_SAMPLES = 32,
    TRACE_UNSAMPLED_TIME = 33,
    TRACE_FRAME_MARKS = 34,
    TRACE_COUNTERS = 35,
    TRACE_MESSAGES = 36,
    TRACE_STALLS = 37,
    TRACE_LOSSES = 38,
    TRACE_WAITS = 39,
    TRACE_LOCK_WAITS = 40,
    TRACE_LOCK_RELEASES = 41,
    TRACE_BLOCKING_CALLS = 42,
    TRACE_CALLS = 48,
    TRACE_GPU_ZONES = 49,
    TRACE_LOADS = 50,
    TRACE_FIBER_RUNS = 56,
    TRACE_SPANS = 57,
    TRACE_FLOW_STEPS = 58,
    TRACE_TABLE_LIMIT = 128,
};

// Facts about the recording. Keys: "command", "started" (ISO 8601), "version", "system", "cpus",
// "sample_hz", "heap", "attached" (the pid), and "note", the one that may repeat: a line that the
// user should see.
struct trace_info {
    const char *key, *value;
};

enum trace_ending {
    TRACE_STILL_RUNNING = 0, // when the recording ended
    TRACE_EXITED = 1,        // `status` is the exit code
    TRACE_KILLED = 2,        // `status` is the signal
    TRACE_REPLACED = 3,      // by exec
    TRACE_ENDED_UNSEEN = 4,  // it is gone, and nobody told us how
};

struct trace_process {
    uint32_t id;
    uint32_t pid;
    uint32_t parent; // the process that forked it, or the image that it replaced
    uint32_t ending; // enum trace_ending
    uint32_t status;
    int64_t start_ns, end_ns; // the reader sets the end of the trace for one still running
    const char *command;
    const char *untraced;          // why the runtime could not be loaded into it, or ""
    const char *blind_spot;        // why the heap hooks in it miss allocations, or ""
    const char *unscanned;         // why the scan for leaks that it asked for failed, or ""
    int64_t paused_ns, resumed_ns; // for that scan, or 0. Waits in between are read as preempted.
};

struct trace_thread {
    uint32_t id;
    uint32_t process;
    uint32_t tid;
    uint32_t ended;           // 0 if it outlived the recording
    int64_t start_ns, end_ns; // the reader sets the end of the trace unless `ended`
    const char *name;
    uint32_t is_fiber;  // it has zones and no tid. One fiber after another may use it.
    uint32_t groups_of; // with `is_fiber`: it is no fiber, but has that thread's GL debug groups
};

// Several sites may share a name. Reports group by name.
struct trace_site {
    uint32_t id;
    uint32_t line;
    uint32_t color; // 0xRRGGBB, or 0 for none
    const char *name, *file, *function;
    uint32_t location; // of the function, if the site has its name from symbols; or 0
};

struct trace_module {
    uint32_t id;
    const char *path;        // or "[vdso]", "[kernel]" and the like
    const char *build_id;    // in hexadecimal, or ""
    const char *fingerprint; // see symbols/fingerprint.h; "" if the build id is enough
};

struct trace_location {
    uint32_t id;
    uint32_t module;
    uint64_t offset; // as the module's own symbols count it; in a caller, inside the call
};

struct trace_stack {
    uint32_t id;
    uint32_t caller; // a smaller id, or 0 at the outermost frame
    uint32_t location;
};

// One source-level frame of a location. A location's rows are adjacent, innermost first, and a
// row of depth 0 replaces all that earlier rows said of it.
struct trace_symbol {
    uint32_t location;
    uint32_t depth;
    uint32_t inlined; // 1 in all but the location's last row
    uint32_t line;
    const char *function; // demangled; "module+0xoffset" of its start where it has no name
    const char *file;
};

enum trace_pool_kind {
    TRACE_POOL_MALLOC = 0, // and new, and their like
    TRACE_POOL_MMAP = 1,   // whose blocks can be released in part
    TRACE_POOL_CUSTOM = 2,
};

// What the scan at a process's exit found of a block.
enum trace_reach {
    REACH_UNSCANNED, // there was none while the block was live
    REACH_REACHABLE,
    REACH_LOST,
    REACH_UNKNOWN, // its address is none of the process's memory
    REACH_NEWER,   // it was allocated after the scan
};

// Where blocks of memory come from. Its addresses are its own, so pools may overlap.
struct trace_pool {
    uint32_t id;
    uint32_t kind;         // enum trace_pool_kind
    uint64_t sample_bytes; // if not 0, a block was kept with chance 1 - exp(-size / sample_bytes)
    const char *name;
};

// Every event row starts with these two fields, which filters rely on.
struct trace_event {
    int64_t time_ns;
    uint32_t thread;
};

// The thread was on a CPU.
struct trace_sample {
    int64_t time_ns;
    uint32_t thread;
    uint32_t stack;
    uint32_t complete;  // 1 if unwinding reached the thread's entry
    uint32_t in_kernel; // 1 if the thread was in the kernel
    int64_t weight_ns;  // the CPU time that the sample stands for
    uint32_t by_timer;  // 1 if the program took it of itself, for want of perf events
};

// CPU time in the kernel that the user may not sample, since the thread's previous such row.
struct trace_unsampled_time {
    int64_t time_ns;
    uint32_t thread;
    int64_t kernel_ns;
};

enum trace_wait_origin {
    TRACE_WAIT_AT_SWITCH = 0, // all is the kernel's word
    TRACE_WAIT_IN_CALL = 1,   // the stack is that of the blocking call around it
    TRACE_WAIT_IS_CALL = 2,   // a slow call that may block, for want of context switches
};

// The thread was off the CPU. Its first row is the time from its creation to its first turn.
struct trace_wait {
    int64_t time_ns;
    uint32_t thread;
    uint32_t preempted; // 1 if it could have run all the while, 0 if it blocked
    int64_t dur_ns;
    uint32_t ended;    // 0 if it was still waiting when the recording ended
    uint32_t cpu;      // on which it went on, if `ended`
    uint32_t stack;    // at which it blocked, or 0
    uint32_t complete; // 1 if that stack reaches the thread's entry
    uint32_t waker;    // the thread that ended the wait, or 0
    uint32_t origin;   // enum trace_wait_origin
    // 1 in both rows of a stretch whose wake-up is known: blocked until then, and preempted after.
    // Their `ended` and `cpu` are those of the whole stretch.
    uint32_t woken;
};

// A call of libc that may have blocked. The reader gives its stack to the waits within it.
struct trace_blocking_call {
    int64_t time_ns;
    uint32_t thread;
    uint32_t stack;
    int64_t dur_ns;
    uint32_t complete;
    int64_t timeout_ns; // if it ran into one, and else 0
};

// The thread found a lock taken. `lock` is its address in the thread's process.
struct trace_lock_wait {
    int64_t time_ns;
    uint32_t thread;
    uint32_t stack;
    uint64_t lock;
    int64_t dur_ns;
    uint32_t acquired; // 0 if it gave up, or was still waiting at the end
    uint32_t site;     // the lock's name, or 0
    uint32_t owner;    // the thread that had the lock at the start, or 0
    uint32_t taken_at; // a stack of the one call with which that thread took it, or 0
};

// The thread released a lock that others may have been waiting for.
struct trace_lock_release {
    int64_t time_ns;
    uint32_t thread;
    uint32_t stack;
    uint64_t lock;
    uint32_t taken_at;
};

// A call into a library. A thread's rows come in the order in which its calls ended. The site's
// `function` is the signature, by which wire/call_values.h unpacks the arguments and the result.
struct trace_call {
    int64_t time_ns;
    uint32_t thread;
    uint32_t site;
    int64_t dur_ns;
    int64_t inner_ns; // in the calls that it made
    uint32_t depth;   // among the thread's calls
    uint32_t ended;   // 0 if it did not return
    uint32_t stack;   // 0 unless it was asked for
    const char *arguments, *result;
};

enum trace_gpu_kind { TRACE_GPU_FRAME, TRACE_GPU_GROUP, TRACE_GPU_DRAW, TRACE_GPU_MARKED };

// What the GPU spent on some commands. Rows come in the order in which the zones ended.
struct trace_gpu_zone {
    int64_t time_ns;
    uint32_t thread;  // that read the times back
    uint32_t context; // from 1, unique in the trace
    uint32_t site;
    uint32_t kind; // enum trace_gpu_kind
    uint32_t depth;
    int64_t dur_ns;
};

// The thread mapped the code of a file.
struct trace_load {
    int64_t time_ns;
    uint32_t thread;
    const char *path;
};

// The thread ran a fiber, whose zones have `fiber` as their thread.
struct trace_fiber_run {
    int64_t time_ns;
    uint32_t thread;
    uint32_t fiber;
    int64_t dur_ns;
    uint64_t id;       // the program's
    uint32_t is_first; // of that fiber, on a track that others may have had
};

// Spans may overlap. Rows come in the order in which they ended.
struct trace_span {
    int64_t time_ns;
    uint32_t thread; // that began it
    uint32_t site;
    int64_t dur_ns;
    uint64_t id;
    uint32_t ended;
    uint32_t end_thread; // 0 unless `ended`
    const char *text;
};

enum trace_step { TRACE_STEP_BETWEEN, TRACE_STEP_FIRST, TRACE_STEP_LAST };

// The steps of one name and id make a flow, in any process, until it ends or begins again.
struct trace_flow_step {
    int64_t time_ns;
    uint32_t thread;
    uint32_t site;
    uint64_t id;
    uint32_t step;  // enum trace_step
    uint32_t fiber; // that the thread was running, or 0
};

// Ends one frame of the site's name in the thread's process, and starts the next.
struct trace_frame_mark {
    int64_t time_ns;
    uint32_t thread;
    uint32_t site;
    uint32_t step; // enum trace_step: a first one only starts a frame, and a last one only ends it
};

struct trace_counter {
    int64_t time_ns;
    uint32_t thread;
    uint32_t site;
    double value;
};

struct trace_message {
    int64_t time_ns;
    uint32_t thread;
    const char *text;
    uint32_t stack; // 0 unless it was asked for
};

// The thread waited for the recorder to make room: weft's time, not the program's.
struct trace_stall {
    int64_t time_ns;
    uint32_t thread;
    uint32_t site; // of the innermost open zone, or 0
    int64_t dur_ns;
};

// Something that was dropped or had to be mended. docs/guarantees.md lists the kinds.
struct trace_loss {
    int64_t time_ns;
    uint32_t thread; // 0 if unknown
    uint64_t count;
    const char *kind;
};
