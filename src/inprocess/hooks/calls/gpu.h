// GPU zones, timed by timestamp queries that are read once they are ready.
//
// All of these work on the calling thread's context, and do nothing without --gpu. They cause no
// GL error and change no state that the program can see.
#pragma once

#include "hooks/calls/calls.h"

#pragma GCC visibility push(hidden)

// Before another context becomes current, or none with 0; and after that has happened.
void gpu_leave_context(uint64_t next_handle);
// `display` is 0 unless it is EGL's.
void gpu_enter_context(uint64_t handle, uint64_t display);
// Before they are destroyed; and for one that is gone already.
void gpu_destroy_context(uint64_t handle);
void gpu_destroy_contexts_of(uint64_t display);
void gpu_forget_context(uint64_t handle);
// Before the thread's context may cease to work.
void gpu_abandon_context(void);

// `site` is a wire id. The first zone after a swap also begins a frame.
void gpu_begin(enum wire_gpu_kind kind, uint32_t site);
// Ends the innermost zone of that kind.
void gpu_end(enum wire_gpu_kind kind);
// The number of a window as the context counts: the first that it swapped is 0.
unsigned gpu_own_window_number(unsigned window);
// A frame gets its site only now, when its window is known.
void gpu_end_frame(uint32_t site);
// Takes the disjoint flag as the program has read it. True if weft had read it before, and so
// cleared it.
bool gpu_share_disjoint(bool is_set);
// For the events of the macros.
void gpu_mark_zone(const struct event *event);
// Records the zones whose times are ready.
void gpu_collect(void);

// Where a query is an error, or would become part of a display list.
enum gpu_ban { GPU_IN_PRIMITIVE = 1, GPU_IN_LIST = 2 };
void gpu_forbid(enum gpu_ban ban, bool is_in_force);
void gpu_see_buffer_binding(uint32_t target);

#pragma GCC visibility pop
