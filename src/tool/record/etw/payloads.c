// The offsets are those of Microsoft's MOF classes, whose names stand beside them.
#include "record/etw/payloads.h"

#include "base/array.h"
#include "unwind/pe.h"

enum { START = 1, END = 2, WAS_THERE = 3, LOAD = 10, STACK = 32, READY = 50, SET_NAME = 72 };
enum { POINTER = 8, UNIT = 2, OLDEST_VERSION = 2 };

static const struct layout {
    uint32_t provider;
    uint8_t opcode, least_size;
    enum etw_kind kind;
} layouts[] = {
    {ETW_THREAD_PROVIDER, ETW_SWITCH_OPCODE, 24, ETW_SWITCH},
    {ETW_STACK_PROVIDER, STACK, 16, ETW_STACK},
    {ETW_THREAD_PROVIDER, READY, 8, ETW_WAKEUP},
    {ETW_PROFILE_PROVIDER, ETW_SAMPLE_OPCODE, 12, ETW_SAMPLE},
    {ETW_THREAD_PROVIDER, START, 8, ETW_THREAD_START},
    {ETW_THREAD_PROVIDER, WAS_THERE, 8, ETW_THREAD_START},
    {ETW_THREAD_PROVIDER, END, 8, ETW_THREAD_END},
    {ETW_THREAD_PROVIDER, SET_NAME, 8, ETW_THREAD_NAME},
    {ETW_PROCESS_PROVIDER, START, 16, ETW_PROCESS_START},
    {ETW_PROCESS_PROVIDER, END, 16, ETW_PROCESS_END},
    {ETW_IMAGE_PROVIDER, LOAD, 56, ETW_IMAGE_LOAD},
    {ETW_IMAGE_PROVIDER, WAS_THERE, 56, ETW_IMAGE_LOAD},
    {ETW_IMAGE_PROVIDER, END, 56, ETW_IMAGE_UNLOAD},
};

static enum etw_kind kind_of(const struct etw_record *record) {
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++)
        if (layout->provider == record->provider && layout->opcode == record->opcode)
            return record->size < layout->least_size || record->version < OLDEST_VERSION
                       ? ETW_DAMAGED
                       : layout->kind;
    return ETW_OTHER;
}

// Up to its NUL or the payload's end.
static void take_text(struct etw_event *event, const struct etw_record *record, size_t offset) {
    for (size_t at = offset; at + UNIT <= record->size && pe_u16(record->payload + at);
         at += UNIT) {
        event->text = record->payload + offset;
        event->text_units++;
    }
}

static void take_frames(struct etw_event *event, const struct etw_record *record, size_t offset) {
    event->frames = record->payload + offset;
    size_t most = (record->size - offset) / POINTER;
    // A walk may end with the null return address of the thread's entry.
    while (event->frame_count < most && event->frame_count < ETW_MOST_FRAMES &&
           etw_frame(event, event->frame_count))
        event->frame_count++;
}

struct etw_event etw_decode(const struct etw_record *record) {
    enum { WAITING = 5, IN_TRANSITION = 6, FROM_DPC = 1 };
    struct etw_event event = {.kind = kind_of(record)};
    const uint8_t *bytes = record->payload;
    switch (event.kind) {
    case ETW_PROCESS_START: // Process_TypeGroup1
    case ETW_PROCESS_END:
        event.pid = pe_u32(bytes + 8);
        event.parent_pid = pe_u32(bytes + 12);
        break;
    case ETW_THREAD_START: // Thread_TypeGroup1, to which Windows 10 adds the name
    case ETW_THREAD_END:
    case ETW_THREAD_NAME:
        event.pid = pe_u32(bytes);
        event.tid = pe_u32(bytes + 4);
        take_text(&event, record, event.kind == ETW_THREAD_NAME ? 8 : 72);
        break;
    case ETW_IMAGE_LOAD: // Image_Load
    case ETW_IMAGE_UNLOAD:
        event.address = pe_u64(bytes);
        event.size = pe_u64(bytes + 8);
        event.pid = pe_u32(bytes + 16);
        take_text(&event, record, 56);
        break;
    case ETW_SAMPLE: // SampledProfile
        event.address = pe_u64(bytes);
        event.tid = pe_u32(bytes + 8);
        break;
    case ETW_SWITCH: // CSwitch
        event.tid = pe_u32(bytes);
        event.old_tid = pe_u32(bytes + 4);
        event.preempted = bytes[14] != WAITING && bytes[14] != IN_TRANSITION;
        break;
    case ETW_WAKEUP: // ReadyThread
        event.tid = pe_u32(bytes);
        event.by_interrupt = bytes[6] & FROM_DPC;
        break;
    case ETW_STACK: // StackWalk_Event
        event.cause_ticks = pe_u64(bytes);
        event.pid = pe_u32(bytes + 8);
        event.tid = pe_u32(bytes + 12);
        take_frames(&event, record, 16);
        break;
    default:
        break;
    }
    return event;
}

uint64_t etw_frame(const struct etw_event *stack, size_t index) {
    return pe_u64(stack->frames + index * POINTER);
}
