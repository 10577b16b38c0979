// Tracy's C functions for frames, plots, messages, memory and fibers.
#include "os/os.h"
#include "runtime/texts.h"
#include "runtime/tracy/tracy.h"

// The functions take what Tracy's take, and weft has no use for some of it.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static struct weft_site nowhere;
static const char default_pool[] = "default";

static struct weft_site *site_named(struct weft_site *room, const char *name,
                                    const char *otherwise) {
    room->name = name ? name : otherwise;
    return tracy_cached_site(room);
}

#define SITE_NAMED(text, otherwise) site_named(&(struct weft_site){0}, text, otherwise)
#define FRAME(name) SITE_NAMED(name, "frame")
#define POOL(name) SITE_NAMED(name, default_pool)

void ___tracy_startup_profiler(void) {}
void ___tracy_shutdown_profiler(void) {}
void ___tracy_end_sampling_profiling(void) {}
void ___tracy_emit_plot_config(const char *name, int32_t type, int32_t step, int32_t fill,
                               uint32_t rgb) {}

// Whether to sample is the recorder's choice.
int ___tracy_begin_sampling_profiling(void) {
    return 0;
}

int32_t ___tracy_profiler_started(void) {
    return 1;
}

int32_t ___tracy_connected(void) {
    return tracy_is_active();
}

int64_t ___tracy_get_time(void) {
    return (int64_t)os_clock_ns();
}

// The address of its name is what tells a fiber from others.
void ___tracy_fiber_enter(const char *name) {
    WEFT_CALL_(weft_fiber_switch(&nowhere, name, (uintptr_t)name));
}

void ___tracy_fiber_leave(void) {
    WEFT_FIBER_LEAVE();
}

void ___tracy_emit_frame_mark(const char *name) {
    WEFT_CALL_(weft_frame(FRAME(name)));
}

void ___tracy_emit_frame_mark_start(const char *name) {
    WEFT_CALL_(weft_frame_begin(FRAME(name)));
}

void ___tracy_emit_frame_mark_end(const char *name) {
    WEFT_CALL_(weft_frame_end(FRAME(name)));
}

void ___tracy_emit_plot(const char *name, double value) {
    WEFT_CALL_(weft_counter(SITE_NAMED(name, "plot"), value));
}

void ___tracy_emit_plot_float(const char *name, float value) {
    ___tracy_emit_plot(name, value);
}

void ___tracy_emit_plot_int(const char *name, int64_t value) {
    ___tracy_emit_plot(name, (double)value);
}

static void record_message(struct event *event, const char *text, size_t size, int32_t depth) {
    if (!tracy_is_active())
        return;
    if (depth > 0)
        front_record(&(struct event){.kind = WIRE_MESSAGE_STACK});
    texts_record_part(event, text, size);
}

void ___tracy_emit_logString(int8_t severity, int32_t rgb, int32_t depth, size_t size,
                             const char *text) {
    uint64_t level = (uint64_t)WIRE_SEVERITY_TRACE + (uint8_t)severity;
    record_message(&(struct event){.kind = WIRE_LOG, .values = {level}}, text, size, depth);
}

void ___tracy_emit_logStringL(int8_t severity, int32_t rgb, int32_t depth, const char *text) {
    ___tracy_emit_logString(severity, rgb, depth, SIZE_MAX, text);
}

void weft_tracy_message_at(struct weft_site *site, const char *text) {
    record_message(&(struct event){.kind = WIRE_LOG, .site = site}, text, SIZE_MAX, 0);
}

void ___tracy_emit_message(const char *text, size_t size, int32_t depth) {
    record_message(&(struct event){.kind = WIRE_MESSAGE}, text, size, depth);
}

void ___tracy_emit_messageL(const char *text, int32_t depth) {
    ___tracy_emit_message(text, SIZE_MAX, depth);
}

void ___tracy_emit_messageC(const char *text, size_t size, uint32_t rgb, int32_t depth) {
    ___tracy_emit_message(text, size, depth);
}

void ___tracy_emit_messageLC(const char *text, uint32_t rgb, int32_t depth) {
    ___tracy_emit_message(text, SIZE_MAX, depth);
}

void ___tracy_emit_message_appinfo(const char *text, size_t size) {
    ___tracy_emit_message(text, size, 0);
}

// Up to Tracy 0.13 a flag, which is 0 or 1, comes before the pool's name. In 0.14 the name has its
// place, and what follows is no argument.
static const char *pool_in(uintptr_t flag_or_pool, const char *after_flag) {
    return (uint32_t)flag_or_pool <= 1 ? after_flag : (const char *)flag_or_pool;
}

TRACY_EITHER_FORM(void, memory_alloc_named, const void *block, size_t size, uintptr_t word,
                  const char *next) {
    WEFT_CALL_(weft_alloc(POOL(pool_in(word, next)), block, size));
}

TRACY_EITHER_FORM(void, memory_alloc_callstack_named, const void *block, size_t size, int32_t depth,
                  uintptr_t word, const char *next) {
    WEFT_CALL_(weft_alloc(POOL(pool_in(word, next)), block, size));
}

TRACY_EITHER_FORM(void, memory_free_named, const void *block, uintptr_t word, const char *next) {
    WEFT_CALL_(weft_free(POOL(pool_in(word, next)), block));
}

TRACY_EITHER_FORM(void, memory_free_callstack_named, const void *block, int32_t depth,
                  uintptr_t word, const char *next) {
    WEFT_CALL_(weft_free(POOL(pool_in(word, next)), block));
}

void ___tracy_emit_memory_alloc(const void *block, size_t size, int32_t secure) {
    WEFT_CALL_(weft_alloc(POOL(default_pool), block, size));
}

void ___tracy_emit_memory_alloc_callstack(const void *block, size_t size, int32_t depth,
                                          int32_t secure) {
    ___tracy_emit_memory_alloc(block, size, 0);
}

void ___tracy_emit_memory_free(const void *block, int32_t secure) {
    WEFT_CALL_(weft_free(POOL(default_pool), block));
}

void ___tracy_emit_memory_free_callstack(const void *block, int32_t depth, int32_t secure) {
    ___tracy_emit_memory_free(block, 0);
}

void ___tracy_emit_memory_discard(const char *pool, int32_t secure) {
    WEFT_CALL_(weft_free_all(POOL(pool)));
}

void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure, int32_t depth) {
    ___tracy_emit_memory_discard(pool, 0);
}
// NOLINTEND(misc-unused-parameters)
