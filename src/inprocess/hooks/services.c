#include "hooks/services.h"

#include "runtime/core.h"
#include "runtime/front.h"
#include "runtime/live_stack.h"
#include "runtime/sites.h"

const struct wire_settings *weft_hook_settings(void) {
    bind_imports();
    if (!front_start())
        return NULL;
    const struct recording *recording = core_recording();
    return recording ? &recording->settings : &launch_recording.settings;
}

bool weft_hook_watch_recorder(struct recorder_signs *signs) {
    static const uint64_t nobody;
    bool records = front_start();
    if (!core_is_settled())
        return false;
    struct recording *recording = core_recording();
    *signs = (struct recorder_signs){(const uint32_t *)&nobody, &nobody, 1};
    if (!records)
        return true;
    const uint32_t *lock = (const uint32_t *)&recording->memory->recorder;
    uint32_t held = __atomic_load_n(lock, __ATOMIC_ACQUIRE);
    if (!core_recorder_is_gone(recording))
        *signs = (struct recorder_signs){lock, &recording->memory->closed, held};
    return true;
}

void weft_hook_record(const struct event *event) {
    front_record(event);
}

struct block {
    uint64_t values[2];
    enum wire_kind kind;
    const struct arch_registers *origin;
};

static void record_as_event(void *context) {
    const struct block *block = context;
    front_record(&(struct event){.kind = block->kind,
                                 .values = {block->values[0], block->values[1]},
                                 .origin = block->origin});
}

// A stack that has to be walked takes the shortest way there, which leaves the most of the caller's
// stack alone. A thread's first needs the most, and system calls anyway.
__attribute__((noinline)) static void record_block_slowly(struct writer *writer,
                                                          enum wire_kind kind, uint64_t address,
                                                          uint64_t size,
                                                          const struct arch_registers *origin) {
    struct block block = {{address, size}, kind, origin};
    int error = os_last_error();
    bool goes_on = writer && writer->recording && !writer->recording->is_over;
    if (origin && goes_on && writer->stack) {
        if (!live_stack_append(writer, kind, block.values, 2, origin))
            __atomic_fetch_add(&writer->slot->dropped[WIRE_DROPPED_HEAP_EVENTS], 1,
                               __ATOMIC_RELAXED);
    } else if (origin && front_writer_offset) {
        os_run_aside(record_as_event, &block);
    } else {
        record_as_event(&block);
    }
    os_set_last_error(error);
}

void weft_hook_record_block(enum wire_kind kind, uint64_t address, uint64_t size,
                            const struct arch_registers *origin) {
    struct writer *writer = front_writer_offset ? os_thread_word(front_writer_offset) : NULL;
    if (!writer || !(origin ? live_stack_append_block(writer, kind, address, size, origin)
                            : append_at_hint(writer, wire_head(kind, 1), &address, 1)))
        record_block_slowly(writer, kind, address, size, origin);
}

void weft_hook_record_move(uint64_t old, uint64_t address, uint64_t size,
                           const struct arch_registers *origin) {
    struct writer *writer = front_writer_offset ? os_thread_word(front_writer_offset) : NULL;
    if (!writer || !live_stack_append_move(writer, old, address, size, origin))
        weft_hook_record(&(struct event){
            .kind = WIRE_REALLOC, .values = {old, address, size}, .origin = origin});
}

void weft_hook_record_values(enum wire_kind kind, const uint64_t *values, uint32_t count) {
    struct writer *writer = front_writer_offset ? os_thread_word(front_writer_offset) : NULL;
    if (writer && append_at_hint(writer, wire_head(kind, count), values, count))
        return;
    struct event event = {.kind = kind};
    memcpy(event.values, values, count * sizeof *values);
    front_record(&event);
}

bool weft_hook_find_module(uint64_t address, struct os_module *module) {
    return os_find_module(address, module);
}

uint32_t weft_hook_site(const struct weft_site *site) {
    return sites_share(site);
}

void weft_hook_unmap(void *memory, size_t bytes) {
    os_unmap(memory, bytes);
}

void weft_hook_run_aside(void (*work)(void *context), void *context) {
    int error = os_last_error();
    os_run_aside(work, context);
    os_set_last_error(error);
}

void *weft_hook_map(size_t bytes) {
    return os_map_inherited(bytes);
}

bool weft_hook_is_readable(const void *address) {
    int error = os_last_error();
    os_hold_memory_checks(1);
    bool is_readable = os_is_readable(address);
    os_hold_memory_checks(-1);
    os_set_last_error(error);
    return is_readable;
}

struct call_services weft_hook_serve_calls(void (*mark_gpu_zone)(const struct event *event)) {
    launch_recording.mark_gpu_zone = mark_gpu_zone;
    const struct recording *recording = core_recording() ? core_recording() : &launch_recording;
    return (struct call_services){recording->memory ? &recording->memory->calls : NULL,
                                  OS_MARKED_OBJECT.writer_offset};
}
