// Decodes the events of Windows' kernel logger, as a 64-bit kernel lays them out. It reads only
// the bytes that it is given, whatever they hold, and builds on any system.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The first 32 bits of each provider's GUID, which tell the kernel's apart.
#define ETW_PROCESS_PROVIDER UINT32_C(0x3d6fa8d0)
#define ETW_THREAD_PROVIDER UINT32_C(0x3d6fa8d1)
#define ETW_IMAGE_PROVIDER UINT32_C(0x2cb15d1d)
#define ETW_PROFILE_PROVIDER UINT32_C(0xce1dbfb4)
#define ETW_STACK_PROVIDER UINT32_C(0xdef2fe46)

enum { ETW_SWITCH_OPCODE = 36, ETW_SAMPLE_OPCODE = 46, ETW_MOST_FRAMES = 192 };

// What counts of an EVENT_RECORD.
struct etw_record {
    uint64_t ticks;
    uint32_t provider;
    uint16_t cpu, size;
    uint8_t opcode, version;
    const uint8_t *payload;
};

enum etw_kind {
    ETW_OTHER,
    ETW_DAMAGED,       // too short, or of a version from before Windows Vista
    ETW_PROCESS_START, // pid, parent_pid
    ETW_PROCESS_END,   // pid
    ETW_THREAD_START,  // pid, tid, text: its name. Also one that was there before the session.
    ETW_THREAD_END,    // pid, tid
    ETW_THREAD_NAME,   // pid, tid, text
    ETW_IMAGE_LOAD,    // pid, address, size, text: an NT path. Also one that was there before.
    ETW_IMAGE_UNLOAD,  // the same
    ETW_SAMPLE,        // tid, address
    ETW_SWITCH,        // tid: the thread that goes on; old_tid, preempted
    ETW_WAKEUP,        // tid: the thread that may run again; by_interrupt
    ETW_STACK,         // pid, tid, cause_ticks, frames
};

struct etw_event {
    enum etw_kind kind;
    uint32_t pid, tid, parent_pid, old_tid;
    bool preempted, by_interrupt;
    uint64_t address, size;
    uint64_t cause_ticks; // the time of the event that the stack belongs to
    // These point into the payload. Text is UTF-16, and frames are addresses, innermost first.
    const uint8_t *text, *frames;
    size_t text_units, frame_count;
};

struct etw_event etw_decode(const struct etw_record *record);

uint64_t etw_frame(const struct etw_event *stack, size_t index);

static inline bool etw_is_kernel_address(uint64_t address) {
    return address >> 63;
}
