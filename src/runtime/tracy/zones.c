// Tracy's C functions for zones.
#include "runtime/texts.h"
#include "runtime/tracy/tracy.h"

// A place that lives from ___tracy_alloc_srcloc to the beginning of its zone.
struct passing_place {
    uint32_t is_used, line, color;
    bool name_is_cut;
    char file[1024], function[1024], name[2032];
};

static struct tracy_pool places = {.object_bytes = sizeof(struct passing_place), .capacity = 4096};

uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_size,
                                    const char *function, size_t function_size, const char *name,
                                    size_t name_size, uint32_t rgb) {
    struct passing_place *place = tracy_is_active() ? tracy_pool_take(&places) : NULL;
    if (!place)
        return 0;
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
    if (place)
        tracy_pool_give(&places, (void *)(uintptr_t)place);
}

static TracyCZoneCtx with_stack(TracyCZoneCtx zone, int32_t depth) {
    if (zone.active && depth > 0)
        weft_zone_stack();
    return zone;
}

TracyCZoneCtx ___tracy_emit_zone_begin(const struct ___tracy_source_location_data *place,
                                       int32_t active) {
    if (!active || !tracy_is_active())
        return (TracyCZoneCtx){0, 0};
    weft_begin(tracy_cached_site(&(struct weft_site){0, place->name ? place->name : place->function,
                                                     place->file, place->function, place->line,
                                                     place->color}));
    return (TracyCZoneCtx){0, 1};
}

TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const struct ___tracy_source_location_data *place,
                                                 int32_t depth, int32_t active) {
    return with_stack(___tracy_emit_zone_begin(place, active), depth);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t active) {
    static const struct passing_place unknown = {.name = "(unnamed)"};
    const struct passing_place *at = place ? (void *)(uintptr_t)place : &unknown;
    TracyCZoneCtx zone = {0, active && tracy_is_active()};
    // The name travels with the event, since it may be another each time.
    struct weft_site site = {0, "", at->file, at->function, at->line, at->color};
    if (zone.active)
        texts_record(&(struct event){.kind = WIRE_BEGIN_NAMED,
                                     .site = &site,
                                     .text_is_cut = at->name_is_cut},
                     at->name);
    release_place(place);
    return zone;
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t place, int32_t depth,
                                                       int32_t active) {
    return with_stack(___tracy_emit_zone_begin_alloc(place, active), depth);
}

void ___tracy_emit_zone_end(TracyCZoneCtx zone) {
    if (zone.active)
        weft_end();
}

void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size) {
    if (zone.active)
        texts_record_part(&(struct event){.kind = WIRE_ZONE_TEXT}, text, size);
}

void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size) {
    if (zone.active)
        texts_record_part(&(struct event){.kind = WIRE_ZONE_NAME}, text, size);
}

void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t rgb) {
    if (zone.active)
        weft_zone_color(rgb);
}

void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value) {
    if (zone.active)
        weft_zone_value((int64_t)value);
}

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
