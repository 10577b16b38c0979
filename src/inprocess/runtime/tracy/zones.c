// Tracy's C functions for zones.
#include "os_zone_handle.h"
#include "runtime/texts.h"
#include "runtime/tracy/tracy.h"

// A place that lives from ___tracy_alloc_srcloc to the beginning of its zone.
struct passing_place {
    uint32_t is_used, line, color;
    bool name_is_cut;
    char file[1024], function[1024], name[2032];
};

static const struct passing_place unknown_place = {.name = "(unnamed)"};
static struct tracy_pool places = {.object_bytes = sizeof(struct passing_place), .capacity = 4096};

uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                    const char *function, size_t function_size, const char *name,
                                    size_t name_size, uint32_t rgb) {
    struct passing_place *place = tracy_is_active() ? tracy_pool_take(&places) : NULL;
    if (!place)
        return (uintptr_t)&unknown_place;
    place->line = line;
    place->color = rgb;
    tracy_copy_text(place->file, sizeof place->file, file, file_size);
    tracy_copy_text(place->function, sizeof place->function, function, function_size);
    bool is_named = name && name_size;
    place->name_is_cut =
        !tracy_copy_text(place->name, sizeof place->name, is_named ? name : function,
                         is_named ? name_size : function_size);
    return (uintptr_t)place;
}

uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                               const char *function, size_t function_size, uint32_t rgb) {
    return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, NULL, 0, rgb);
}

static void release_place(uint64_t place) {
    if (place && place != (uintptr_t)&unknown_place)
        tracy_pool_give(&places, (void *)(uintptr_t)place);
}

static inline bool begin_at(uint64_t address, int32_t active) {
    const struct ___tracy_source_location_data *place = (const void *)(uintptr_t)address;
    if (!active || !tracy_is_active())
        return false;
    weft_begin(tracy_cached_site(&(struct weft_site){0, place->name ? place->name : place->function,
                                                     place->file, place->function, place->line,
                                                     place->color}));
    return true;
}

static bool begin_at_passing(uint64_t place, int32_t active) {
    const struct passing_place *at = place ? (void *)(uintptr_t)place : &unknown_place;
    bool is_active = active && tracy_is_active();
    // The name travels with the event, since it may be another each time.
    struct weft_site site = {0, "", at->file, at->function, at->line, at->color};
    if (is_active)
        texts_record(&(struct event){.kind = WIRE_BEGIN_NAMED,
                                     .site = &site,
                                     .text_is_cut = at->name_is_cut},
                     at->name);
    release_place(place);
    return is_active;
}

#define WORDS uint64_t first, uint64_t second, uint64_t third, uint64_t fourth

// The arguments are a place, a depth if it `has_depth`, and whether the zone is active.
#define BEGIN_FUNCTION(name, begin, has_depth)                                                     \
    TRACY_EITHER_FORM(returned_handle, name, WORDS) {                                              \
        const uint64_t words[] = {first, second, third, fourth};                                   \
        const uint64_t *arguments = arguments_of_begin(words);                                     \
        bool is_active = begin(arguments[0], (int32_t)arguments[1 + (has_depth)]);                 \
        if (is_active && (has_depth) && (int32_t)arguments[1] > 0)                                 \
            weft_zone_stack();                                                                     \
        return return_handle(words, is_active);                                                    \
    }

BEGIN_FUNCTION(zone_begin, begin_at, false)
BEGIN_FUNCTION(zone_begin_callstack, begin_at, true)
BEGIN_FUNCTION(zone_begin_alloc, begin_at_passing, false)
BEGIN_FUNCTION(zone_begin_alloc_callstack, begin_at_passing, true)

TRACY_EITHER_FORM(void, zone_end, uint64_t handle) {
    if (handle_is_active(handle))
        weft_end();
}

static void set_text(const uint64_t *arguments) {
    texts_record_part(&(struct event){.kind = WIRE_ZONE_TEXT}, (const char *)arguments[0],
                      arguments[1]);
}

static void set_name(const uint64_t *arguments) {
    texts_record_part(&(struct event){.kind = WIRE_ZONE_NAME}, (const char *)arguments[0],
                      arguments[1]);
}

static void set_color(const uint64_t *arguments) {
    weft_zone_color((uint32_t)arguments[0]);
}

static void set_value(const uint64_t *arguments) {
    weft_zone_value((int64_t)arguments[0]);
}

#define ANNOTATING_FUNCTION(part)                                                                  \
    TRACY_EITHER_FORM(void, zone_##part, WORDS) {                                                  \
        if (handle_is_active(first))                                                               \
            set_##part(arguments_after_handle((const uint64_t[]){first, second, third, fourth}));  \
    }

ANNOTATING_FUNCTION(text)
ANNOTATING_FUNCTION(name)
ANNOTATING_FUNCTION(color)
ANNOTATING_FUNCTION(value)

// `rest` follows the handle's first word.
static void format_for_zone(enum wire_kind kind, uint64_t handle, va_list *rest) {
    const uint64_t words[] = {handle, va_arg(*rest, uint64_t)};
    uint64_t format =
        arguments_after_handle(words) == &words[1] ? words[1] : va_arg(*rest, uint64_t);
    texts_format(&(struct event){.kind = kind}, (const char *)format, *rest);
}

#define FORMATTING_FUNCTION(part, kind)                                                            \
    TRACY_EITHER_FORM(void, zone_##part##_fmt, uint64_t handle, ...) {                             \
        va_list rest;                                                                              \
        va_start(rest, handle);                                                                    \
        if (handle_is_active(handle))                                                              \
            format_for_zone(kind, handle, &rest);                                                  \
        va_end(rest);                                                                              \
    }

FORMATTING_FUNCTION(text, WIRE_ZONE_TEXT)
FORMATTING_FUNCTION(name, WIRE_ZONE_NAME)

// GPU times that the program measures itself have no counterpart.
#define GPU_FUNCTION(name, type, place)                                                            \
    void ___tracy_emit_gpu_##name(struct ___tracy_gpu_##type##_data data) {                        \
        (void)data;                                                                                \
        release_place(place);                                                                      \
    }
#define GPU_TWINS(name, type, place)                                                               \
    GPU_FUNCTION(name, type, place) GPU_FUNCTION(name##_serial, type, place)

GPU_TWINS(zone_begin, zone_begin, 0)
GPU_TWINS(zone_begin_callstack, zone_begin_callstack, 0)
GPU_TWINS(zone_begin_alloc, zone_begin, data.srcloc)
GPU_TWINS(zone_begin_alloc_callstack, zone_begin_callstack, data.srcloc)
GPU_TWINS(zone_end, zone_end, 0)
GPU_TWINS(time, time, 0)
GPU_TWINS(new_context, new_context, 0)
GPU_TWINS(context_name, context_name, 0)
GPU_TWINS(calibration, calibration, 0)
GPU_TWINS(time_sync, time_sync, 0)
