// Probes: functions whose first instructions make way for a jump to a hook of library calls.
//
// A process asks about each module before any of its code runs. It pauses for each step, while the
// recorder reads and writes its memory. Both sides always come from one build.
#pragma once

#include <stdint.h>

enum wire_probing_step {
    WIRE_PROBES_PLAN,  // the recorder fills in `count`, `bytes` and `place`
    WIRE_PROBES_WRITE, // the process has mapped that, and the recorder fills it
    WIRE_PROBES_JUMP,  // the process has made the hooks, and the recorder writes the jumps
};

struct wire_probing {
    uint64_t module; // an address in it
    uint32_t step, is_done;
    uint64_t count, bytes, place;
    uint64_t entrance; // from arch_probes_start()
    uint64_t first_hook, hook_bytes;
};

// The area starts with one for each probe. All are offsets from there.
struct wire_probe {
    uint32_t function; // the way into it, past the jump
    uint32_t name, signature;
    uint32_t frame_name; // if its calls mark frames, and else 0
};
