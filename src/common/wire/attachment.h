// How a recorder invites a process that is already running. Each copy of the runtime has one of
// these, and marks it with a note. Only who may write to the process's memory can invite it.
#pragma once

#include "wire/layout.h"

#include <string.h>

enum wire_answer {
    WIRE_JOINED = 1,
    WIRE_ALREADY_RECORDED,
    WIRE_WAS_LAUNCHED, // by a recorder, whose hooks cannot serve another
    WIRE_OUT_OF_REACH, // of the recorder's memory
};

// The last fields of an invitation. The others are the system's.
enum {
    WIRE_INVITED_PID = 6, // unless 0, only the process that knows itself by this pid may join
    WIRE_INVITED_AS = 7,  // what `asked` is to be
};

union wire_reply {
    struct {
        uint32_t asked;
        uint32_t answer; // enum wire_answer
    };
    uint64_t word;
};

// The recorder writes `invitation` and `asked`, then 1 to `*active` and 0 to `*writer_offset`.
// That leads the next event to the core, which finds that `asked` is not the one of its reply.
struct wire_attachment {
    const struct wire_attachment *self; // tells a loaded copy from a file that is merely mapped
    int *active;
    intptr_t *writer_offset;
    uint64_t reply; // union wire_reply
    struct os_invitation invitation;
    uint32_t asked;
};

static inline uint32_t wire_next_taken_slot(const struct wire_memory *memory, uint32_t index) {
    for (; index < WIRE_SLOTS; index = (index / 64 + 1) * 64) {
        uint64_t rest =
            __atomic_load_n(&memory->taken_slots[index / 64], __ATOMIC_ACQUIRE) >> index % 64;
        if (rest)
            return index + (uint32_t)__builtin_ctzll(rest);
    }
    return WIRE_SLOTS;
}

#define WIRE_TAKEN_SLOTS_EACH(index, memory)                                                       \
    for (uint32_t index = 0; ((index) = wire_next_taken_slot(memory, index)) < WIRE_SLOTS;         \
         (index)++)

// For a recording that is over, and stays mapped. Frees the pages that hold no liveness lock, and
// leaves no blank, so that each thread's next event finds out.
static inline void wire_shut(struct wire_memory *memory, const struct wire_settings *settings,
                             uint32_t mapped_slots) {
    os_discard(memory->site_table, sizeof memory->site_table);
    os_discard(memory->sites, sizeof memory->sites);
    os_discard(memory->pool, wire_size(settings) - sizeof *memory);
    WIRE_TAKEN_SLOTS_EACH (index, memory)
        if (index < mapped_slots)
            memset(memory->slots[index].own_chunks, 0, sizeof memory->slots[index].own_chunks);
}
