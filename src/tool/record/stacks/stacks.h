// The call stacks of a recording: gives modules, locations and stacks their ids, writes their
// rows, and has each new location named on a thread of its own. Safe to call from any thread.
#pragma once

#include "record/stacks/address_space.h"
#include "record/stacks/naming.h"
#include "trace/writer.h"

struct stacks;

struct stack_frame {
    struct code_place place; // the caller holds a reference to its module
    bool delivers_signal;    // the frames inside it are a signal handler's
};

struct unwound_stack {
    uint32_t id;
    bool complete; // it reaches the thread's entry
};

struct stacks *stacks_create(struct trace_writer *writer);
// Waits until every location has its symbols, and frees everything. Clear address spaces first.
void stacks_finish(struct stacks *stacks);

// Where address spaces get their modules.
struct modules *stacks_modules(struct stacks *stacks);
struct naming *stacks_naming(struct stacks *stacks);

// The id of a location that need not be in any stack.
uint32_t stacks_location(struct stacks *stacks, struct code_place place);
// The id of the stack of those frames, innermost first, or 0 if none remains. Left out are the
// frames of weft's libraries, and the runtime's functions in any module with all that they call.
// `caller` is the stack that they continue, or 0.
uint32_t stacks_intern(struct stacks *stacks, uint32_t caller, const struct stack_frame *frames,
                       size_t count);
// The same for the frames of a sample or a wait, in which weft's libraries get one frame if the
// time was theirs: they stand in for functions that would seem slow.
uint32_t stacks_intern_with_hooks(struct stacks *stacks, uint32_t caller,
                                  const struct stack_frame *frames, size_t count);
// The code of the functions with the most samples is stored in the trace.
void stacks_count_sample(struct stacks *stacks, uint32_t id);
// With one more frame, which is named after that kind of module.
uint32_t stacks_add_label(struct stacks *stacks, uint32_t caller, enum module_kind kind);
// The innermost frame of a stack whose modules are still held. Returns the stack of its caller.
uint32_t stacks_step(struct stacks *stacks, uint32_t id, struct code_place *place);
struct code_places {
    struct code_place *items; // the ARRAY_ macros work on it
    size_t count, capacity;
};

// Replaces `places` with the stack's frames, innermost first. Their modules may be closed.
void stacks_list(struct stacks *stacks, uint32_t id, struct code_places *places);
// Adds some of those to another stack, which is not 0.
uint32_t stacks_extend(struct stacks *stacks, uint32_t caller, const struct code_place *places,
                       size_t count);
// Whether the stack's outermost frame is a thread's entry.
bool stacks_reaches_entry(struct stacks *stacks, uint32_t id);
