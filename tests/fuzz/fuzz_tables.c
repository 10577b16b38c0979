// Takes the input as Go's table of functions, and as a .debug_frame.
#include "support.h"

#include "symbols/debug_frame.h"
#include "symbols/go_table.h"
#include "unwind/unwind.h"

enum { ADDRESSES = 256, MOST_FUNCTIONS = 16 };

static void try_go(struct unwind_bytes bytes) {
    struct go_table table;
    if (!go_table_open(&table, bytes))
        return;
    table.function_data = bytes;
    struct debug_frames frames = {0};
    for (uint64_t address = table.text_start; address - table.text_start < ADDRESSES;
         address += 5) {
        go_table_rule(&table, address);
        frames.count = 0;
        go_table_find(&table, address, &frames);
        ARRAY_EACH (frame, &frames)
            CHECK((!frame->name || strlen(frame->name) < bytes.size) &&
                  (!frame->file || strlen(frame->file) < bytes.size));
    }
    ARRAY_FREE(&frames);
}

static void try_debug_frame(struct unwind_bytes bytes) {
    struct bytes frames = {0};
    frames_append_debug_frame(&frames, bytes.data, bytes.size);
    struct unwind_table table = {
        .frames = {exact_copy(frames.items, frames.count), frames.count, 0}};
    struct unwind_index_entry entries[MOST_FUNCTIONS];
    size_t count = unwind_table_list(&table, entries, MOST_FUNCTIONS);
    for (size_t i = 0; i < count && i < MOST_FUNCTIONS; i++)
        unwind_is_outermost(&(struct unwind_place){table, (uint64_t)entries[i].function + 1});
    free((void *)table.frames.data);
    ARRAY_FREE(&frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct unwind_bytes bytes = {exact_copy(data, size), size, 0};
    try_go(bytes);
    try_debug_frame(bytes);
    free((void *)bytes.data);
    return 0;
}
