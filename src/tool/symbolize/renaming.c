#include "symbolize/renaming.h"

static const struct renamed_location *renamed(const struct renaming *renaming, uint32_t location) {
    const struct renamed_location *all = renaming->locations.items;
    return location < renaming->locations.count && all[location].frames.count ? &all[location]
                                                                              : NULL;
}

static const struct trace_symbol *best_frames(const struct renaming *renaming, uint32_t location,
                                              size_t *count) {
    const struct renamed_location *better = renamed(renaming, location);
    if (!better)
        return trace_symbols(renaming->trace, location, count);
    *count = better->frames.count;
    return better->frames.items;
}

// Whether that is "module+0xoffset".
static bool is_fallback(const struct trace *trace, uint32_t location, const char *name) {
    const char *module =
        basename(trace_module(trace, trace_location(trace, location)->module)->path);
    size_t length = strlen(module);
    return strncmp(name, module, length) == 0 && strncmp(name + length, "+0x", 3) == 0;
}

struct knowledge renaming_knowledge(const struct renaming *renaming, uint32_t location) {
    size_t count;
    const struct trace_symbol *frames = best_frames(renaming, location, &count);
    return (struct knowledge){!is_fallback(renaming->trace, location, frames[count - 1].function),
                              frames[0].line || frames[count - 1].line, count};
}

// What weft's headers inline into the program is charged to the function that uses it.
static size_t first_frame_of_program(const struct source_frame *frames, size_t count) {
    size_t first = count - 1;
    for (; first > 0; first--) {
        const struct source_frame *inlined = &frames[first - 1];
        if (inlined->function && strstr(inlined->function, "weft_") == inlined->function &&
            (strstr(inlined->file, "/weft/") || strcmp(basename(inlined->file), "weft.h") == 0))
            break;
    }
    return first;
}

static bool is_better(struct knowledge offered, struct knowledge known) {
    if (known.has_line > offered.has_line || known.frame_count > offered.frame_count)
        return false;
    return offered.has_name > known.has_name || offered.has_line > known.has_line ||
           offered.frame_count > known.frame_count;
}

// Without a symbol table, DWARF may know a C++ function only without its scope and parameters.
static const char *fuller_name(const char *offered, const char *known) {
    return !offered || (strchr(known, '(') && !strchr(offered, '(') && strstr(known, offered))
               ? known
               : offered;
}

bool renaming_offer(struct renaming *renaming, uint32_t location, struct symbolizer *symbolizer) {
    size_t count, known_count;
    const struct source_frame *frames =
        symbolizer_find(symbolizer, trace_location(renaming->trace, location)->offset, &count);
    size_t first = first_frame_of_program(frames, count);
    frames += first;
    count -= first;
    struct knowledge offered = {frames[count - 1].function != NULL,
                                frames[0].line || frames[count - 1].line, count};
    if (!is_better(offered, renaming_knowledge(renaming, location)))
        return false;
    const struct trace_symbol *known = best_frames(renaming, location, &known_count);
    const char *outermost =
        fuller_name(frames[count - 1].function, known[known_count - 1].function);
    ARRAY_EXTEND(&renaming->locations, (size_t)location + 1);
    struct renamed_location *better = &renaming->locations.items[location];
    better->frames.count = 0;
    for (size_t depth = 0; depth < count; depth++) {
        bool is_inlined = depth + 1 < count;
        const char *name =
            is_inlined && frames[depth].function ? frames[depth].function : outermost;
        struct trace_symbol row = {.location = location,
                                   .depth = depth,
                                   .inlined = is_inlined,
                                   .line = frames[depth].line,
                                   .function = interner_keep(&renaming->strings, name),
                                   .file = interner_keep(&renaming->strings, frames[depth].file)};
        ARRAY_PUSH(&better->frames, row);
    }
    return true;
}

void renaming_write(const struct renaming *renaming, struct trace_writer *writer) {
    ARRAY_EACH (location, &renaming->locations)
        ARRAY_EACH (frame, &location->frames)
            trace_writer_add(writer, TRACE_SYMBOLS, frame);
    for (uint32_t id = 1; id <= trace_last_id(renaming->trace, TRACE_SITES); id++) {
        struct trace_site site = *trace_site(renaming->trace, id);
        const struct renamed_location *better = renamed(renaming, site.location);
        if (!better)
            continue;
        const struct trace_symbol *function = ARRAY_LAST(&better->frames);
        site.name = site.function = function->function;
        site.file = function->file;
        site.line = function->line;
        trace_writer_add(writer, TRACE_SITES, &site);
    }
}

void renaming_free(struct renaming *renaming) {
    ARRAY_EACH (location, &renaming->locations)
        ARRAY_FREE(&location->frames);
    ARRAY_FREE(&renaming->locations);
    interner_free(&renaming->strings);
}
