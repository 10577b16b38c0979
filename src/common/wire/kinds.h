// The kinds of longer records: see words.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What writers count because they could not record it.
enum wire_drop {
    WIRE_DROPPED_ZONES,
    WIRE_DROPPED_ANNOTATIONS,
    WIRE_DROPPED_FRAMES,
    WIRE_DROPPED_COUNTERS,
    WIRE_DROPPED_MESSAGES,
    WIRE_DROPPED_TASK_EVENTS,
    WIRE_CUT_TEXTS,
    WIRE_DROPPED_HEAP_EVENTS,
    WIRE_DROPPED_CALLS,
    WIRE_DROPPED_CALL_DETAILS,
    WIRE_DROPPED_LOCK_EVENTS,
    WIRE_DROPPED_BLOCKING_CALLS,
    WIRE_DROPPED_SAMPLES,
    WIRE_DROPPED_ASYNC_EVENTS,
    WIRE_DROP_GROUP = 15, // a slot has room for so many; later kinds are counted for no thread
    WIRE_DROP_KINDS = 2 * WIRE_DROP_GROUP,
};

enum wire_severity {
    WIRE_SEVERITY_NONE,
    WIRE_SEVERITY_TRACE,
    WIRE_SEVERITY_DEBUG,
    WIRE_SEVERITY_INFO,
    WIRE_SEVERITY_WARNING,
    WIRE_SEVERITY_ERROR,
    WIRE_SEVERITY_FATAL,
};

// The fields of a kind come in this order. A wide value takes two, for its low and high half.
// Of a text, one field holds its length and serial number, and the rest its last bytes; pieces
// before the record hold the others. A stack is a label and frames, likewise in pieces if there are
// many.
struct wire_shape {
    bool has_site;
    uint8_t values;
    bool has_wide_value, has_text, has_stack;
    bool has_code; // the first value is an address or 0, and travels as a frame
    uint8_t drop;  // the enum wire_drop that counts it
};

#define HAS_SITE .has_site = true
#define HAS_VALUES(count) .values = (count)
#define HAS_WIDE_VALUE .has_wide_value = true
#define HAS_TEXT .has_text = true
#define HAS_STACK .has_stack = true
#define HAS_CODE .has_code = true

// KIND(number, name, how a drop is counted, shape), each after a list of its fields. A number never
// changes. They go up to 127, but for 64 to 67, which rendezvous.h has for events that are no
// records.
// clang-format off
#define WIRE_KINDS(KIND) \
    /* text */ \
    KIND(1, PIECE, TASK_EVENTS, HAS_TEXT) \
    /* the slot's `gap`, then the ticks of its first ends */ \
    KIND(2, GAP, TASK_EVENTS, HAS_VALUES(1)) \
    /* ticks waited */ \
    KIND(3, STALL, TASK_EVENTS, HAS_VALUES(1)) \
    /* site, text */ \
    KIND(4, BEGIN_NAMED, ZONES, HAS_SITE, HAS_TEXT) \
    /* text */ \
    KIND(5, ZONE_TEXT, ANNOTATIONS, HAS_TEXT) \
    /* low half, high half */ \
    KIND(6, ZONE_VALUE, ANNOTATIONS, HAS_WIDE_VALUE) \
    /* colour */ \
    KIND(7, ZONE_COLOR, ANNOTATIONS, HAS_VALUES(1)) \
    /* site */ \
    KIND(8, FRAME, FRAMES, HAS_SITE) \
    /* site, text */ \
    KIND(9, FRAME_NAMED, FRAMES, HAS_SITE, HAS_TEXT) \
    /* site, low half, high half of a double */ \
    KIND(10, COUNTER, COUNTERS, HAS_SITE, HAS_WIDE_VALUE) \
    /* site, low half, high half, text */ \
    KIND(11, COUNTER_NAMED, COUNTERS, HAS_SITE, HAS_WIDE_VALUE, HAS_TEXT) \
    /* text */ \
    KIND(12, MESSAGE, MESSAGES, HAS_TEXT) \
    /* text */ \
    KIND(13, THREAD_NAME, TASK_EVENTS, HAS_TEXT) \
    /* tid or 0 for the writer, text */ \
    KIND(14, SYSTEM_NAME, TASK_EVENTS, HAS_VALUES(1), HAS_TEXT) \
    /* text: the arguments, each ended by a NUL */ \
    KIND(15, COMMAND, TASK_EVENTS, HAS_TEXT) \
    /* pid, enum wire_launch_flag, text: the program to be executed */ \
    KIND(16, LAUNCH, TASK_EVENTS, HAS_VALUES(2), HAS_TEXT) \
    /* pid */ \
    KIND(17, LAUNCH_FAILED, TASK_EVENTS, HAS_VALUES(1)) \
    /* pid or 0 if unknown, status as from wait() */ \
    KIND(18, CHILD_ENDED, TASK_EVENTS, HAS_VALUES(2)) \
    /* text: a line for the user */ \
    KIND(19, NOTE, TASK_EVENTS, HAS_TEXT) \
    /* stack */ \
    KIND(20, STACK_PIECE, TASK_EVENTS, HAS_STACK) \
    /* stack */ \
    KIND(21, ZONE_STACK, ANNOTATIONS, HAS_STACK) \
    /* stack: that of the next message */ \
    KIND(22, MESSAGE_STACK, ANNOTATIONS, HAS_STACK) \
    /* address, size, stack */ \
    KIND(23, MALLOC, HEAP_EVENTS, HAS_VALUES(2), HAS_STACK) \
    /* address */ \
    KIND(24, FREE, HEAP_EVENTS, HAS_VALUES(1)) \
    /* address, which others may be given from now on */ \
    KIND(25, REALLOC_BEGIN, HEAP_EVENTS, HAS_VALUES(1)) \
    /* old, new, size, stack. With new 0 it failed, or with size 0 too only freed. */ \
    KIND(26, REALLOC, HEAP_EVENTS, HAS_VALUES(3), HAS_STACK) \
    /* address, size, stack */ \
    KIND(27, MAP, HEAP_EVENTS, HAS_VALUES(2), HAS_STACK) \
    /* address, size */ \
    KIND(28, UNMAP, HEAP_EVENTS, HAS_VALUES(2)) \
    /* the same as a map, if the thread's last unmap was of a known mapping */ \
    KIND(29, REMAP, HEAP_EVENTS, HAS_VALUES(2), HAS_STACK) \
    /* site, size, low half, high half of the address, stack */ \
    KIND(30, POOL_ALLOC, HEAP_EVENTS, HAS_SITE, HAS_VALUES(1), HAS_WIDE_VALUE, HAS_STACK) \
    /* site, low half, high half */ \
    KIND(31, POOL_FREE, HEAP_EVENTS, HAS_SITE, HAS_WIDE_VALUE) \
    /* union wire_call, and perhaps short packed arguments: see wire_packed_field() */ \
    KIND(32, CALL, CALLS, HAS_VALUES(1)) \
    /* union wire_call, text: the packed arguments */ \
    KIND(33, CALL_WITH, CALLS, HAS_VALUES(1), HAS_TEXT) \
    /* as WIRE_CALL. With site 0, all calls down from that frame were left. */ \
    KIND(34, RETURN, CALL_DETAILS, HAS_VALUES(1)) \
    /* union wire_call, text: the packed result */ \
    KIND(35, RETURN_WITH, CALL_DETAILS, HAS_VALUES(1), HAS_TEXT) \
    /* stack: that of the next call */ \
    KIND(36, CALL_STACK, CALL_DETAILS, HAS_STACK) \
    /* union wire_gpu_clock, what it reads now */ \
    KIND(37, GPU_CLOCK, TASK_EVENTS, HAS_VALUES(2)) \
    /* union wire_gpu_zone, start and duration by the context's clock, its submission or 0 */ \
    KIND(38, GPU_ZONE, TASK_EVENTS, HAS_VALUES(4)) \
    /* site, code at which the lock was taken, lock, its owner's tid, stack */ \
    KIND(39, LOCK_WAIT, LOCK_EVENTS, HAS_SITE, HAS_VALUES(3), HAS_STACK, HAS_CODE) \
    /* 1 if it got the lock */ \
    KIND(40, LOCK_WAIT_END, LOCK_EVENTS, HAS_VALUES(1)) \
    /* code at which the lock was taken, lock, stack */ \
    KIND(41, LOCK_RELEASE, LOCK_EVENTS, HAS_VALUES(2), HAS_STACK, HAS_CODE) \
    /* code that is called, union wire_subject, its name's hash or 0, stack */ \
    KIND(42, BLOCKING_CALL, BLOCKING_CALLS, HAS_VALUES(3), HAS_STACK, HAS_CODE) \
    /* union wire_timeout or 0; bytes; the subject and its name's hash, if they are known only */ \
    /* now. With a condition variable or a signal, the subject is a second one. */ \
    KIND(43, BLOCKING_CALL_END, BLOCKING_CALLS, HAS_VALUES(4)) \
    /* code that was interrupted, union wire_timer_sample, stack of its callers */ \
    KIND(44, TIMER_SAMPLE, SAMPLES, HAS_VALUES(2), HAS_STACK, HAS_CODE) \
    /* site, enum wire_fiber_step, the process's dropped ones, id, text: a name */ \
    KIND(45, FIBER, ASYNC_EVENTS, HAS_SITE, HAS_VALUES(2), HAS_WIDE_VALUE, HAS_TEXT) \
    /* site, enum wire_step, nanoseconds since it began, id, text */ \
    KIND(46, SPAN, ASYNC_EVENTS, HAS_SITE, HAS_VALUES(2), HAS_WIDE_VALUE, HAS_TEXT) \
    /* site, enum wire_step, id */ \
    KIND(47, FLOW, ASYNC_EVENTS, HAS_SITE, HAS_VALUES(1), HAS_WIDE_VALUE) \
    /* text */ \
    KIND(48, ZONE_NAME, ANNOTATIONS, HAS_TEXT) \
    /* site, enum wire_step */ \
    KIND(49, FRAME_EDGE, FRAMES, HAS_SITE, HAS_VALUES(1)) \
    /* text */ \
    KIND(50, SNAPSHOT, MESSAGES, HAS_TEXT) \
    /* frame, lock: the lock of the next wait is a variable of a module */ \
    KIND(51, LOCK_PLACE, TASK_EVENTS, HAS_VALUES(2)) \
    /* site, how many groups are around it, 1 for a push or 0 for a pop, text */ \
    KIND(52, GL_GROUP, CALLS, HAS_SITE, HAS_VALUES(2), HAS_TEXT) \
    /* code in which the next thread that the writer makes will start */ \
    KIND(53, THREAD_ROUTINE, TASK_EVENTS, HAS_VALUES(1), HAS_CODE) \
    /* code in which the thread started or 0, nanoseconds that its timer ran */ \
    KIND(54, TIMER_END, SAMPLES, HAS_VALUES(2), HAS_CODE) \
    /* stack: that of an exception's handler */ \
    KIND(55, CATCH, ANNOTATIONS, HAS_STACK) \
    /* site */ \
    KIND(56, POOL_RESET, HEAP_EVENTS, HAS_SITE) \
    /* the address of what a scan for leaks needs, or 0 after the wait for it */ \
    KIND(57, EXIT, TASK_EVENTS, HAS_VALUES(1)) \
    /* text: which allocations of this process go unseen */ \
    KIND(58, BLIND_SPOT, TASK_EVENTS, HAS_TEXT) \
    /* code that was interrupted, enum wire_script_sample, stack of its callers */ \
    KIND(59, SCRIPT_SAMPLE, SAMPLES, HAS_VALUES(2), HAS_STACK, HAS_CODE) \
    /* code that is on the stack while scripts run, its size; both 0 for generated code */ \
    KIND(60, INTERPRETER, TASK_EVENTS, HAS_VALUES(2), HAS_CODE) \
    /* the address of a struct wire_patching; the thread waits as after an exit */ \
    KIND(61, PATCH_REQUEST, TASK_EVENTS, HAS_VALUES(1)) \
    /* union wire_subject, its name's hash or 0: a blocking call whose stack is not needed */ \
    KIND(62, BARE_BLOCKING_CALL, BLOCKING_CALLS, HAS_VALUES(2)) \
    /* union wire_subject */ \
    KIND(63, WAKE, BLOCKING_CALLS, HAS_VALUES(1)) \
    /* union wire_subject, stack */ \
    KIND(68, WAKE_WITH_STACK, BLOCKING_CALLS, HAS_VALUES(1), HAS_STACK) \
    /* a name's hash; the inodes of a Unix socket and of its peer, or 0; text: the name */ \
    KIND(69, SUBJECT_NAME, BLOCKING_CALLS, HAS_VALUES(3), HAS_TEXT) \
    /* width, height, how many frames ago it was drawn, text: the pixels of thumbnails.h */ \
    KIND(80, FRAME_IMAGE, ANNOTATIONS, HAS_VALUES(3), HAS_TEXT) \
    /* site or 0, enum wire_severity, text: a message */ \
    KIND(81, LOG, MESSAGES, HAS_SITE, HAS_VALUES(1), HAS_TEXT) \
    /* the address of a struct wire_probing; the thread waits as after an exit */ \
    KIND(70, PROBE_REQUEST, TASK_EVENTS, HAS_VALUES(1)) \
    /* as WIRE_CALL. The packed values follow the number of wire_mark_pairing(). */ \
    KIND(71, MARK, CALLS, HAS_VALUES(1)) \
    /* the same as WIRE_CALL_WITH */ \
    KIND(72, MARK_WITH, CALLS, HAS_VALUES(1), HAS_TEXT) \
    /* a context, the serial number of a submission: of the open call for Vulkan, the next for GL */ \
    KIND(73, GPU_SUBMIT_CALL, CALL_DETAILS, HAS_VALUES(2))
// clang-format on

#define WIRE_KIND_NUMBER(number, name, ...) WIRE_##name = (number),
enum wire_kind { WIRE_KINDS(WIRE_KIND_NUMBER) };
enum { WIRE_KIND_LIMIT = 128 };

#define WIRE_KIND_CASE(number, ...) case number:
static inline bool wire_is_kind(uint32_t number) {
    switch (number) {
        WIRE_KINDS(WIRE_KIND_CASE)
        return true;
    default:
        return false;
    }
}

#define WIRE_KIND_SHAPE(number, name, count, ...)                                                  \
    [number] = {__VA_ARGS__, .drop = WIRE_DROPPED_##count},
static inline struct wire_shape wire_shape(enum wire_kind kind) {
    static const struct wire_shape shapes[WIRE_KIND_LIMIT] = {WIRE_KINDS(WIRE_KIND_SHAPE)};
    return shapes[kind];
}
