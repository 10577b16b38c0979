#include "record/code/describing.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "record/code/code_reader.h"

#include <xxhash.h>

static uint32_t frame_number(struct reading *reading, uint32_t caller, uint32_t call_line,
                             const struct source_frame *source) {
    struct function_code *code = reading->code;
    struct code_frame frame = {
        caller, call_line, interner_keep(&code->strings, source->function ? source->function : ""),
        interner_keep(&code->strings, source->file)};
    uint64_t hash = XXH3_64bits(&frame, sizeof frame);
    if (!map_get(&reading->frames_by_hash, hash)) {
        ARRAY_PUSH(&code->frames, frame);
        map_put(&reading->frames_by_hash, hash, code->frames.count);
    }
    return (uint32_t)map_get(&reading->frames_by_hash, hash);
}

static void add_line(struct reading *reading, uint32_t offset) {
    struct function_code *code = reading->code;
    size_t count;
    const struct source_frame *frames =
        symbolizer_find(reading->symbolizer, code->start + offset, &count);
    struct code_line line = {.offset = offset};
    for (bool is_known = count > 1 || frames->line; count-- && is_known;
         line.line = frames[count].line)
        line.frame = frame_number(reading, line.frame, line.line, &frames[count]);
    struct code_line last = code->lines.count ? *ARRAY_LAST(&code->lines) : (struct code_line){0};
    if (last.frame != line.frame || last.line != line.line)
        ARRAY_PUSH(&code->lines, line);
}

void reading_add_name(struct reading *reading, uint64_t address, char *name) {
    if (name && *name)
        ARRAY_PUSH(&reading->code->names,
                   (struct code_name){address, interner_keep(&reading->code->strings, name)});
    free(name);
}

char *reading_function_at(struct reading *reading, uint64_t address) {
    size_t count;
    const struct source_frame *frames = symbolizer_find(reading->symbolizer, address, &count);
    return frames[count - 1].function ? string_copy(frames[count - 1].function) : NULL;
}

static int compare_names(const void *first, const void *second) {
    return COMPARE(((const struct code_name *)first)->address,
                   ((const struct code_name *)second)->address);
}

void function_code_describe(struct function_code *code, struct symbolizer *symbolizer,
                            slot_namer *name_slots, const void *file) {
    struct reading reading = {.code = code, .symbolizer = symbolizer};
    struct instructions all =
        reading.symbolizer ? disassemble(code, SYNTAX_INTEL) : (struct instructions){0};
    struct map named = {0};
    ARRAY_EACH (instruction, &all) {
        add_line(&reading, instruction->offset);
        uint64_t address = instruction->target ? instruction->target : instruction->data;
        bool is_within =
            address - code->start < code->bytes.count && instruction->flow != FLOW_CALL;
        if (!address || is_within || map_get(&named, address))
            continue;
        map_put(&named, address, true);
        char *name = instruction->target ? reading_function_at(&reading, address)
                                         : symbolizer_name_variable(reading.symbolizer, address);
        if (!name && !instruction->target && instruction->flow != FLOW_ON)
            map_put(&reading.slots, address, true);
        reading_add_name(&reading, address, name);
    }
    if (file && reading.slots.count)
        name_slots(&reading, file);
    ARRAY_SORT(&code->names, compare_names);
    ARRAY_FREE(&all);
    map_free(&named);
    map_free(&reading.slots);
    map_free(&reading.frames_by_hash);
}
