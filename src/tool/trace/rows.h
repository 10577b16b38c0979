// The tables of a trace and their rows, which tables.inc declares. Zones and the heap have codecs
// of their own: see zones.h and heap.h.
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
// The values of the enums here are part of the file format.
#pragma once

#include <stdint.h>

enum trace_table {
    TRACE_FIRST_EVENT_TABLE = 32, // those below are tables of definitions
    TRACE_TABLE_LIMIT = 128,
#define TABLE(constant, number, name, row, defaults, fields) constant = (number),
#include "trace/tables.inc"
};

// For a table that may have millions of rows in memory, and would have padding. Take no address of
// such a field.
typedef const char *packed_text __attribute__((aligned(4)));

// NOLINTBEGIN(bugprone-macro-parentheses): these declare names
// clang-format off
#define TABLE(constant, number, name, row, defaults, fields) struct row { fields };
#define FIELD(type, name, ...) type name;
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
#include "trace/tables.inc" // NOLINT(readability-duplicate-include)

// Every event row starts with these two fields, which filters rely on.
struct trace_event {
    int64_t time_ns;
    uint32_t thread;
};

enum trace_ending {
    TRACE_STILL_RUNNING = 0, // when the recording ended
    TRACE_EXITED = 1,        // `status` is the exit code
    TRACE_KILLED = 2,        // `status` is the signal
    TRACE_REPLACED = 3,      // by exec
    TRACE_ENDED_UNSEEN = 4,  // it is gone, and nobody told us how
};

enum trace_pool_kind {
    TRACE_POOL_MALLOC = 0, // and new, and their like
    TRACE_POOL_MMAP = 1,   // whose blocks can be released in part
    TRACE_POOL_CUSTOM = 2,
};

enum trace_known_blocks {
    TRACE_KNOWS_NO_BLOCKS,
    TRACE_KNOWS_NEW_BLOCKS, // not those from before a fork or the recording
    TRACE_KNOWS_ALL_BLOCKS,
};

// What the scan at a process's exit found of a block.
enum trace_reach {
    REACH_UNSCANNED, // there was none while the block was live
    REACH_REACHABLE,
    REACH_LOST,
    REACH_UNKNOWN, // its address is none of the process's memory
    REACH_NEWER,   // it was allocated after the scan
};

enum trace_wait_origin {
    TRACE_WAIT_AT_SWITCH = 0, // all is the kernel's word
    TRACE_WAIT_IN_CALL = 1,   // the stack is that of the blocking call around it
    TRACE_WAIT_IS_CALL = 2,   // a slow call that may block, for want of context switches
};

enum trace_wait_kind {
    WAIT_FOR_UNKNOWN,
    WAIT_FOR_MUTEX, // or a read-write lock
    WAIT_FOR_CONDITION,
    WAIT_FOR_SEMAPHORE,
    WAIT_FOR_FUTEX,
    WAIT_FOR_BARRIER,
    WAIT_FOR_THREAD,
    WAIT_FOR_CHILD,
    WAIT_FOR_SIGNAL,
    WAIT_FOR_TIME,
    WAIT_FOR_RING, // of io_uring
    WAIT_FOR_FILE,
    WAIT_FOR_FILE_LOCK,
    WAIT_FOR_PIPE,
    WAIT_FOR_EVENT, // an eventfd
    WAIT_FOR_SOCKET,
    // Only stacks show these.
    WAIT_FOR_PAGE,
    WAIT_FOR_GPU,
    WAIT_KINDS
};

enum trace_wake_role {
    WAKE_SIGNALS,
    WAKE_RELEASES, // what the thread itself had taken
    WAKE_CLOSES,   // which ends a wait only if nobody else has that end open
};

enum trace_io_operation { IO_READ, IO_WRITE, IO_SYNC };

enum trace_language { TRACE_NATIVE, TRACE_PYTHON, TRACE_LUA, TRACE_KERNEL, TRACE_JIT };

enum trace_gpu_api { TRACE_GPU_OPENGL, TRACE_GPU_VULKAN };
enum trace_gpu_kind {
    TRACE_GPU_FRAME,
    TRACE_GPU_GROUP,
    TRACE_GPU_DRAW,
    TRACE_GPU_MARKED,
    TRACE_GPU_SUBMIT,
    TRACE_GPU_PASS,
    TRACE_GPU_DISPATCH,
    TRACE_GPU_KINDS
};

enum trace_step { TRACE_STEP_BETWEEN, TRACE_STEP_FIRST, TRACE_STEP_LAST };
