#include "analysis/code/listing.h"

#include "analysis/code/loops.h"
#include "analysis/numbering.h"
#include "analysis/sums.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "trace/counted_events.h"
#include "trace/shown_stacks.h"

enum { MOST_LOADS = 16, HOT_PART = 10 };

struct place_cost {
    uint32_t location;
    int64_t self, total;
};

typedef ARRAY(struct place_cost) place_costs;

static bool has_function(const struct trace *trace, uint32_t location, const char *function) {
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(trace, location, &count);
    while (count && symbols[count - 1].function != function)
        count--;
    return count;
}

static int compare_places(const void *first, const void *second) {
    const struct place_cost *a = first, *b = second;
    return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->location, b->location);
}

static place_costs gather_places(const struct trace *trace, const struct map *by_stack,
                                 const char *function) {
    place_costs places = {0};
    struct map numbers = {0};
    MAP_EACH (entry, by_stack) {
        uint32_t innermost = trace_shown_stack(trace, (uint32_t)entry->key);
        for (uint32_t id = innermost; id; id = trace_stack(trace, id)->caller) {
            uint32_t location = trace_stack(trace, id)->location;
            if (!has_function(trace, location, function))
                continue;
            size_t number = number_key(&numbers, location);
            ARRAY_EXTEND(&places, number + 1);
            struct place_cost *place = &places.items[number];
            add_capped(&place->self, id == innermost ? (int64_t)entry->value : 0);
            add_capped(&place->total, (int64_t)entry->value);
            place->location = location;
            break; // a recursive call would count it again
        }
    }
    map_free(&numbers);
    ARRAY_SORT(&places, compare_places);
    return places;
}

// From 1, or 0.
static size_t instruction_at(const struct listed_part *part, uint64_t address) {
    uint64_t offset = address - part->code.start;
    return offset < part->code.bytes.count
               ? PARTITION_POINT(i, 0, part->instructions.count,
                                 part->instructions.items[i].code.offset <= offset)
               : 0;
}

static const char *name_at(const struct function_code *code, uint64_t address) {
    size_t index = PARTITION_POINT(i, 0, code->names.count, code->names.items[i].address < address);
    return address && index < code->names.count && code->names.items[index].address == address
               ? code->names.items[index].name
               : NULL;
}

// Takes the frames of one instruction, innermost first, up to the function itself.
static void add_frame(struct listed_part *part, struct listed_instruction *instruction,
                      const char *function, struct trace_symbol frame) {
    if (instruction->is_own)
        return;
    if (!instruction->file && *frame.file)
        instruction->file = frame.file, instruction->line = frame.line;
    if ((instruction->is_own = strcmp(frame.function, function) == 0)) {
        instruction->own_file = *frame.file ? frame.file : NULL;
        instruction->own_line = frame.line;
        return;
    }
    char *chain = instruction->inlined
                      ? string_format("%s < %s", instruction->inlined, frame.function)
                      : string_copy(frame.function);
    instruction->inlined = interner_keep(&part->code.strings, chain);
    free(chain);
}

static void add_source(struct listed_part *part, struct listed_instruction *instruction,
                       const char *function) {
    enum { DEEPEST_INLINING = 64 };
    const struct function_code *code = &part->code;
    size_t next = PARTITION_POINT(i, 0, code->lines.count,
                                  code->lines.items[i].offset <= instruction->code.offset);
    struct code_line line = next ? code->lines.items[next - 1] : (struct code_line){0};
    for (uint32_t number = line.frame, depth = 0; number && depth < DEEPEST_INLINING; depth++) {
        struct code_frame frame = code->frames.items[number - 1];
        // A part that the compiler split off has a name of its own, and the function's lines.
        const char *name = !frame.caller && part->name == function ? function : frame.function;
        add_frame(part, instruction, function,
                  (struct trace_symbol){.function = name, .file = frame.file, .line = line.line});
        line.line = frame.call_line;
        number = frame.caller;
    }
    instruction->is_own |= part->name == function;
}

static void decode(struct listed_part *part, const char *function, const struct code_reader *reader,
                   enum assembly_syntax syntax) {
    struct instructions all = reader->disassemble(&part->code, syntax);
    ARRAY_EACH (code, &all)
        ARRAY_PUSH(&part->instructions, (struct listed_instruction){.code = *code});
    ARRAY_FREE(&all);
    ARRAY_EACH (instruction, &part->instructions) {
        const struct instruction *code = &instruction->code;
        add_source(part, instruction, function);
        instruction->jump =
            code->flow == FLOW_CALL || !code->target ? 0 : instruction_at(part, code->target);
        if (instruction->jump)
            part->instructions.items[instruction->jump - 1].is_jump_target = true;
        else
            instruction->target_name =
                name_at(&part->code, code->target ? code->target : code->data);
    }
}

static struct listed_part *part_with(struct listing *listing,
                                     const struct trace_location *location) {
    ARRAY_EACH (part, &listing->parts)
        if (part->module == location->module && instruction_at(part, location->offset))
            return part;
    return NULL;
}

// The trace may have had its symbols added later, so its own word on a sampled place counts.
static void charge(const struct trace *trace, struct listed_part *part,
                   const struct place_cost *place, const char *function) {
    struct listed_instruction *instruction =
        &part->instructions
             .items[instruction_at(part, trace_location(trace, place->location)->offset) - 1];
    add_capped(&instruction->self, place->self);
    add_capped(&instruction->total, place->total);
    add_capped(&part->total, place->total);
    *instruction = (struct listed_instruction){
        instruction->code,           instruction->target_name,
        instruction->jump,           .self = instruction->self,
        .total = instruction->total, .is_jump_target = instruction->is_jump_target};
    size_t count;
    const struct trace_symbol *symbols = trace_symbols(trace, place->location, &count);
    for (size_t i = 0; i < count; i++)
        add_frame(part, instruction, function, symbols[i]);
}

static void mark_suspects(struct listed_part *part) {
    for (size_t i = 1; i < part->instructions.count; i++) {
        struct listed_instruction *before = &part->instructions.items[i - 1];
        before->precedes_hot = before[1].self && before[1].self >= part->total / HOT_PART &&
                               before->code.flow < FLOW_JUMP &&
                               (!before[1].is_jump_target ||
                                (before->loop_depth && !strstr(before->code.text, "nop")));
    }
}

bool samples_may_skid(const struct trace *trace) {
    return !trace_info(trace, PRECISE_KEY, 0);
}

static int compare_parts(const void *first, const void *second) {
    const struct listed_part *a = first, *b = second;
    return a->total != b->total ? COMPARE(b->total, a->total)
                                : COMPARE(a->code.start, b->code.start);
}

struct listing listing_compute(struct trace *trace, const struct map *by_stack,
                               const char *function, const struct code_reader *reader,
                               enum assembly_syntax syntax) {
    struct listing listing = {0};
    place_costs places = gather_places(trace, by_stack, function);
    size_t loads = 0;
    ARRAY_EACH (place, &places) {
        const struct trace_location *location = trace_location(trace, place->location);
        if (!part_with(&listing, location)) {
            size_t count;
            const struct trace_symbol *symbols = trace_symbols(trace, place->location, &count);
            const struct trace_code *row = trace_code_at(trace, location->module, location->offset);
            struct listed_part part = {
                .module = location->module, .name = symbols[count - 1].function, .is_stored = row};
            if (row)
                part.code = function_code_unpack(row);
            if (row || (loads++ < MOST_LOADS && reader->load(trace_module(trace, part.module),
                                                             location->offset, &part.code))) {
                decode(&part, function, reader, syntax);
                ARRAY_PUSH(&listing.parts, part);
            }
        }
        if (part_with(&listing, location)) {
            charge(trace, part_with(&listing, location), place, function);
        } else {
            add_capped(&listing.unlisted, place->total);
            listing.unlisted_module = location->module;
        }
    }
    ARRAY_FREE(&places);
    ARRAY_EACH (part, &listing.parts) {
        loops_find(part);
        if (samples_may_skid(trace))
            mark_suspects(part);
    }
    ARRAY_SORT(&listing.parts, compare_parts);
    return listing;
}

void listing_free(struct listing *listing) {
    ARRAY_EACH (part, &listing->parts) {
        function_code_free(&part->code);
        ARRAY_FREE(&part->instructions);
        ARRAY_FREE(&part->loops);
    }
    ARRAY_FREE(&listing->parts);
}
