// The frames of the scripts that the calling thread runs, and their places among its native ones.
#pragma once

#include "runtime/append.h"
#include "runtime/live_walk.h"

struct script_frame {
    uint64_t frame;  // as the wire has it
    uint64_t anchor; // an address in the native frame that runs it
};

enum { SCRIPT_PAGES = 64 };

struct script_walk {
    const struct live_frame *native; // outermost first
    uint32_t depth;
    const struct arch_registers *origin; // the frame inside those
    const struct window *window;
    enum wire_kind kind;
    uint64_t first_value; // of the record
    bool is_interrupted;  // by a signal, and so the interpreter may be halfway through any change

    uint32_t count;
    struct script_frame frames[WIRE_MAX_SCRIPT_FRAMES]; // innermost first
    uint64_t readable_pages[SCRIPT_PAGES];              // for the reader
};

// Fills in the frames. False if the stack does not go through an interpreter. It is NULL until the
// preloaded core finds one.
extern __attribute__((visibility("hidden"))) bool (*live_scripts_reader)(struct script_walk *walk);

// Reads the frames for a record whose leading `fields` are given. Returns what they add to the hash
// of the native stack, which is 0 only outside an interpreter.
uint64_t live_scripts_read(struct script_walk *walk, struct fields *fields);
// Appends that record, with both kinds of frames spelled out.
bool live_scripts_spell_out(struct writer *writer, struct fields *fields,
                            union wire_stack_label label, const struct script_walk *walk,
                            bool is_truncated);
