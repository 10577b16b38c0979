// The functions of weft.h. Begins and ends have a fast path; all else is left to the core.
#include "os_linkage.h"
#include "runtime/front.h"
#include "runtime/texts.h"
#include "wire/layout.h"

#include <string.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

static inline struct fast_writer *fast_writer(void) {
    intptr_t offset = __atomic_load_n(&front_writer_offset, __ATOMIC_RELAXED);
    return LIKELY(offset) ? os_thread_word(offset) : NULL;
}

static inline bool append_quickly(struct fast_writer *writer, uint32_t timeless) {
    struct word_cursor at =
        cursor_at(writer->memory, __atomic_load_n(&writer->next, __ATOMIC_RELAXED));
    // The clock is read after the hint, so a handler's later event makes the commit fail.
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (!LIKELY(at.blank && commit_word(&at, wire_stamp(timeless, arch_ticks()))))
        return false;
    move_hint_to(writer, at);
    return true;
}

static inline bool append_at_site(enum wire_tag tag, const struct weft_site *site) {
    struct fast_writer *writer = fast_writer();
    uint64_t cache = __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
    return LIKELY(writer && cache >> 32 == writer->recording) &&
           append_quickly(writer, wire_zone(tag, (uint32_t)cache));
}

__attribute__((noinline)) static void record_at(uint32_t kind, struct weft_site *site) {
    front_record(&(struct event){.kind = kind, .site = site});
}

void weft_begin(struct weft_site *site) {
    if (!LIKELY(append_at_site(WIRE_TAG_BEGIN, site)))
        record_at(EVENT_BEGIN, site);
}

void weft_end(void) {
    struct fast_writer *writer = fast_writer();
    if (!LIKELY(writer && append_quickly(writer, wire_zone(WIRE_TAG_END, 0))))
        record_at(EVENT_END, NULL);
}

void weft_end_scope(struct weft_site *site) {
    if (!LIKELY(append_at_site(WIRE_TAG_END, site)))
        record_at(EVENT_END, site);
}

__attribute__((noinline)) static void record_function(uint32_t kind, void *function) {
    if (__atomic_load_n(&weft_active, __ATOMIC_RELAXED))
        front_record(&(struct event){.kind = kind, .values = {(uintptr_t)function}});
}

static inline bool append_function(enum wire_tag tag, void *function) {
    struct fast_writer *writer = fast_writer();
    if (!LIKELY(writer))
        return false;
    uint32_t site =
        function_site(__atomic_load_n(&front_functions, __ATOMIC_RELAXED), (uintptr_t)function);
    return LIKELY(site) && append_quickly(writer, wire_zone(tag, site));
}

// What -finstrument-functions calls. They give way to a program's own at link time, but a library
// that holds them must not get libc's empty ones from the loader.
#define COMPILER_HOOK(name, tag, kind)                                                             \
    __attribute__((visibility("protected"))) OS_WEAK void name(void *function, void *caller);      \
    void name(void *function, void *caller) {                                                      \
        (void)caller;                                                                              \
        if (!LIKELY(append_function(tag, function)))                                               \
            record_function(kind, function);                                                       \
    }

COMPILER_HOOK(__cyg_profile_func_enter, WIRE_TAG_BEGIN, EVENT_BEGIN)
COMPILER_HOOK(__cyg_profile_func_exit, WIRE_TAG_END, EVENT_END)

void weft_gpu_begin(struct weft_site *site) {
    record_at(EVENT_GPU_BEGIN, site);
}

void weft_gpu_end(void) {
    record_at(EVENT_GPU_END, NULL);
}

void weft_vulkan_begin(struct weft_site *site, void *commands) {
    if (commands)
        front_record(&(struct event){
            .kind = EVENT_GPU_BEGIN, .site = site, .values = {(uintptr_t)commands}});
}

void weft_vulkan_end(void *commands) {
    if (commands)
        front_record(&(struct event){.kind = EVENT_GPU_END, .values = {(uintptr_t)commands}});
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void weft_begin_named(struct weft_site *site, const char *name) {
    texts_record(&(struct event){.kind = WIRE_BEGIN_NAMED, .site = site}, name);
}

void weft_zone_text(const char *format, ...) {
    TEXTS_FORMAT(format, .kind = WIRE_ZONE_TEXT);
}

void weft_zone_name(const char *format, ...) {
    TEXTS_FORMAT(format, .kind = WIRE_ZONE_NAME);
}

void weft_zone_value(int64_t value) {
    front_record(&(struct event){.kind = WIRE_ZONE_VALUE, .values = {(uint64_t)value}});
}

void weft_zone_color(uint32_t rgb) {
    front_record(&(struct event){.kind = WIRE_ZONE_COLOR, .values = {rgb}});
}

void weft_frame(struct weft_site *site) {
    record_at(WIRE_FRAME, site);
}

void weft_frame_named(struct weft_site *site, const char *name) {
    texts_record(&(struct event){.kind = WIRE_FRAME_NAMED, .site = site}, name);
}

void weft_frame_begin(struct weft_site *site) {
    front_record(
        &(struct event){.kind = WIRE_FRAME_EDGE, .site = site, .values = {WIRE_STEP_FIRST}});
}

void weft_frame_end(struct weft_site *site) {
    front_record(
        &(struct event){.kind = WIRE_FRAME_EDGE, .site = site, .values = {WIRE_STEP_LAST}});
}

void weft_counter(struct weft_site *site, double value) {
    front_record(&(struct event){.kind = WIRE_COUNTER, .site = site, .values = {bits_of(value)}});
}

void weft_counter_named(struct weft_site *site, const char *name, double value) {
    texts_record(
        &(struct event){.kind = WIRE_COUNTER_NAMED, .site = site, .values = {bits_of(value)}},
        name);
}

void weft_message(const char *format, ...) {
    TEXTS_FORMAT(format, .kind = WIRE_MESSAGE);
}

void weft_snapshot(const char *format, ...) {
    TEXTS_FORMAT(format, .kind = WIRE_SNAPSHOT);
}

void weft_zone_stack(void) {
    front_record(&(struct event){.kind = WIRE_ZONE_STACK});
}

void weft_message_stack(const char *format, ...) {
    front_record(&(struct event){.kind = WIRE_MESSAGE_STACK});
    TEXTS_FORMAT(format, .kind = WIRE_MESSAGE);
}

void weft_alloc(struct weft_site *pool, const void *block, size_t size) {
    struct arch_registers here = arch_registers_here();
    arch_wait_for_loads();
    if (block)
        front_record(&(struct event){.kind = WIRE_POOL_ALLOC,
                                     .site = pool,
                                     .values = {size, (uintptr_t)block},
                                     .origin = &here});
}

void weft_free(struct weft_site *pool, const void *block) {
    arch_wait_for_loads();
    if (block)
        front_record(
            &(struct event){.kind = WIRE_POOL_FREE, .site = pool, .values = {(uintptr_t)block}});
}

void weft_free_all(struct weft_site *pool) {
    arch_wait_for_loads();
    front_record(&(struct event){.kind = WIRE_POOL_RESET, .site = pool});
}

void weft_thread_name(const char *name) {
    texts_record(&(struct event){.kind = WIRE_THREAD_NAME}, name);
}
