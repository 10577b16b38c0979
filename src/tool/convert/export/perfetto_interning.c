#include "convert/export/perfetto_interning.h"

#include "analysis/stack_walk.h"
#include "convert/export/perfetto_fields.h"
#include "convert/export/protobuf.h"

// Returns whether the key is new.
static bool find_id(struct map *ids, uint64_t key, uint64_t *id) {
    if ((*id = map_get(ids, key)))
        return false;
    map_put(ids, key, *id = ids->count + 1);
    return true;
}

static size_t begin_entry(struct bytes *out, unsigned field, uint64_t id) {
    size_t entry = proto_begin(out, field);
    proto_integer(out, ENTRY_IID, id);
    return entry;
}

static void put_string(struct bytes *out, unsigned field, uint64_t id, const char *text) {
    size_t entry = begin_entry(out, field, id);
    proto_text(out, ENTRY_TEXT, text);
    proto_end(out, entry);
}

uint64_t intern_site(struct interning *interning, uint32_t site) {
    uint64_t id;
    if (!find_id(&interning->sites, site, &id))
        return id;
    const struct trace_site *row = trace_site(interning->trace, site);
    struct bytes *out = &interning->pending;
    put_string(out, INTERNED_EVENT_NAMES, id, row->name);
    size_t source = begin_entry(out, INTERNED_SOURCES, id);
    proto_text(out, SOURCE_FILE, row->file);
    proto_text(out, SOURCE_FUNCTION, row->function);
    proto_integer(out, SOURCE_LINE, row->line);
    proto_end(out, source);
    return id;
}

// The reader wants the bytes, and spells them in hexadecimal itself.
static void put_build_id(struct bytes *out, uint64_t id, const char *digits) {
    size_t entry = begin_entry(out, INTERNED_BUILD_IDS, id), bytes = proto_begin(out, ENTRY_TEXT);
    for (; digits[0] && digits[1]; digits += 2)
        ARRAY_PUSH(out, (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16));
    proto_end(out, bytes);
    proto_end(out, entry);
}

static uint64_t intern_mapping(struct interning *interning, uint32_t module) {
    uint64_t id;
    if (!find_id(&interning->modules, module, &id))
        return id;
    const struct trace_module *row = trace_module(interning->trace, module);
    struct bytes *out = &interning->pending;
    // The reader puts a slash before each part of a path.
    put_string(out, INTERNED_MAPPING_PATHS, id, row->path + (*row->path == '/'));
    put_build_id(out, id, row->build_id);
    size_t mapping = begin_entry(out, INTERNED_MAPPINGS, id);
    proto_integer(out, MAPPING_BUILD_ID, id);
    proto_integer(out, MAPPING_PATH_IDS, id);
    proto_end(out, mapping);
    return id;
}

static uint64_t intern_frame(struct interning *interning, const struct trace_symbol *symbol) {
    uint64_t id, function;
    if (!find_id(&interning->frames, (uintptr_t)symbol, &id))
        return id;
    struct bytes *out = &interning->pending;
    const struct trace_location *location = trace_location(interning->trace, symbol->location);
    uint64_t mapping = intern_mapping(interning, location->module);
    if (find_id(&interning->functions, (uintptr_t)symbol->function, &function))
        put_string(out, INTERNED_FUNCTION_NAMES, function, symbol->function);
    size_t frame = begin_entry(out, INTERNED_FRAMES, id);
    proto_integer(out, FRAME_FUNCTION_ID, function);
    proto_integer(out, FRAME_MAPPING_ID, mapping);
    proto_integer(out, FRAME_RELATIVE_PC, location->offset);
    proto_end(out, frame);
    return id;
}

uint64_t intern_callstack(struct interning *interning, uint32_t stack) {
    uint64_t id;
    if (!find_id(&interning->stacks, stack, &id))
        return id;
    ARRAY(uint64_t) frames = {0};
    for (struct stack_walk walk = stack_walk_of(interning->trace, stack); stack_walk_next(&walk);)
        ARRAY_PUSH(&frames, intern_frame(interning, walk.symbol));
    size_t callstack = begin_entry(&interning->pending, INTERNED_CALLSTACKS, id);
    while (frames.count)
        proto_integer(&interning->pending, CALLSTACK_FRAME_IDS, frames.items[--frames.count]);
    proto_end(&interning->pending, callstack);
    ARRAY_FREE(&frames);
    return id;
}

void interning_free(struct interning *interning) {
    ARRAY_FREE(&interning->pending);
    map_free(&interning->sites);
    map_free(&interning->modules);
    map_free(&interning->stacks);
    map_free(&interning->functions);
    map_free(&interning->frames);
}
