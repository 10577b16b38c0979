#include "runtime/live_step.h"

#include "os/os.h"
#include "runtime/live_modules.h"

static bool read_code(const void *unused, uint64_t address, uint8_t *code, size_t size) {
    (void)unused;
    enum { PAGE_BYTES = 4096 };
    for (uint64_t page = address / PAGE_BYTES; page <= (address + size - 1) / PAGE_BYTES; page++)
        if (!os_is_readable((const void *)(page * PAGE_BYTES)))
            return false;
    for (size_t i = 0; i < size; i++)
        code[i] = ((const volatile uint8_t *)address)[i];
    return true;
}

static bool locate(void *unused, uint64_t address, struct unwind_place *place) {
    (void)unused;
    struct os_module module;
    if (!os_find_module(address, &module))
        return false;
    *place = (struct unwind_place){.address = address};
    struct unwind_table *table = &place->table;
    struct unwind_bytes header = {.data = (const void *)module.frames_header,
                                  .size = module.frames_end - module.frames_header,
                                  .address = module.frames_header};
    if (module.frames_end && unwind_table_read_header(table, header) &&
        table->frames.address >= module.frames_start && table->frames.address < module.frames_end) {
        table->frames.data = (const void *)table->frames.address;
        table->frames.size = module.frames_end - table->frames.address;
    }
    table->entry_point = module.entry_point;
    table->read_code = read_code;
    return true;
}

enum unwind_result live_step(struct unwind_bytes stack, struct unwind_frame *frame) {
    struct unwinder unwinder = {stack, &live_rules, locate, NULL};
    return unwind_step_slowly(&unwinder, frame, unwind_frame_address(frame));
}

// The loader tells nobody. The preloaded core stands in for dlclose instead.
void live_watch_unloading(void) {}
