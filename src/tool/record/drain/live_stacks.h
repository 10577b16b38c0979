// Gives the stacks that programs take of themselves their ids in the trace.
#pragma once

#include "record/drain/site_table.h"
#include "record/stacks/stacks.h"

// Safe to use from any thread.
struct live_stacks {
    struct stacks *stacks;
    struct site_table *sites;
    pthread_mutex_t lock;
    struct map modules; // by wire id; each holds a reference
    struct map sites_by_variable;
};

// What one thread's labels refer to. Zero-initialised it is empty.
struct thread_stacks {
    ARRAY(uint32_t) lines[WIRE_STACK_LINES]; // the ids of a stack up to each frame, outermost first
    ARRAY(uint32_t) entries;
};

void thread_stacks_free(struct thread_stacks *thread);

void live_stacks_init(struct live_stacks *live, struct stacks *stacks, struct site_table *sites);
void live_stacks_free(struct live_stacks *live);
// The id of the stack of one more wire frame, called by `caller`.
uint32_t live_stacks_add_frame(struct live_stacks *live, uint32_t caller, uint64_t frame,
                               uint32_t pid);

// The code that a wire frame means. Its module lasts as long as `live`.
struct code_place live_stacks_place(struct live_stacks *live, uint64_t frame, uint32_t pid);
// A site that gets the name of the variable there, or stays without a name if no symbol has one.
uint32_t live_stacks_variable_site(struct live_stacks *live, uint64_t frame, uint32_t pid);

// Applies a record's label and frames, and gives the stack's id. False if they
// make no sense. `pid` is that of the process, whose files it may have to look into.
bool live_stacks_take(struct live_stacks *live, struct thread_stacks *thread, uint32_t pid,
                      const uint64_t *values, uint32_t count, uint32_t *id);
