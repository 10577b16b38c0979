// Gives the kernel's samples and waits the frames of the scripts that were running.
//
// The kernel copies only the native stack, and an interpreter's frames are gone microseconds later.
// So a thread that runs a script reports its own stacks, with both kinds of frames, and the
// kernel's rows are held until those reports have been read:
//
// - Time in user mode goes to the thread's next own sample, which comes at the same rate. So the
//   kernel's samples still decide how much time there was, and the thread's say where it went.
// - A wait, or a sample in the kernel, gets the script frames of the blocking call that it is in.
// - Any other sample in the kernel gets those of the nearest own sample that was taken on the way
//   back from the kernel, with the very same native stack.
//
// Safe to call from any thread. The rows all come from one, in order of time.
#pragma once

#include "record/sampling/waits.h"

struct script_stacks;

enum own_stack_kind { OWN_PACED_SAMPLE, OWN_SAMPLE_AT_TICK, OWN_SAMPLE_AFTER_KERNEL, OWN_CALL };

struct script_stacks *script_stacks_create(struct trace_writer *writer, struct stacks *stacks);
// Writes what is held, and frees it.
void script_stacks_finish(struct script_stacks *scripts);

// What programs report. `size` bytes from that place are on the stack while scripts run; a size of
// 0 says so of generated code.
void script_stacks_add_interpreter(struct script_stacks *scripts, struct code_place place,
                                   uint64_t size);
void script_stacks_add_own(struct script_stacks *scripts, enum own_stack_kind kind, uint32_t thread,
                           int64_t time_ns, uint32_t stack);
// All reports up to that time have been added.
void script_stacks_heard_until(struct script_stacks *scripts, int64_t time_ns);

// Cheap. While it is false, no row is held.
bool script_stacks_are_in_use(const struct script_stacks *scripts);
bool script_stacks_runs_script(struct script_stacks *scripts, uint32_t stack);
// Adds to the recorder's signals that the thread has received, and returns their number.
uint64_t script_stacks_count_signals(struct script_stacks *scripts, uint32_t thread, uint64_t more);

// These write the row, now or later.
void script_stacks_add_sample(struct script_stacks *scripts, const struct trace_sample *sample);
void script_stacks_add_wait(struct script_stacks *scripts, const struct switched_wait *wait);
// Changes the stack of a wait that still goes on. Release all rows first.
void script_stacks_complete(struct script_stacks *scripts, struct trace_wait *wait);
void script_stacks_end_thread(struct script_stacks *scripts, uint32_t thread, int64_t time_ns);
// All rows up to that time have been added. INT64_MAX also writes those that would still wait.
void script_stacks_release(struct script_stacks *scripts, int64_t time_ns);
