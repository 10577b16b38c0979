// The C interface of Tracy 0.13 and 0.14, which bindings for other languages call. libweft defines
// it.
#ifndef WEFT_TRACY_FUNCTIONS_H
#define WEFT_TRACY_FUNCTIONS_H

#include "../../../weft.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(bugprone-reserved-identifier)
struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

typedef struct __tracy_lockable_context_data *TracyCLockCtx;
typedef struct __tracy_shared_lockable_context_data *TracyCSharedLockCtx;

// clang-format off
struct ___tracy_gpu_zone_begin_data { uint64_t srcloc; uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_zone_begin_callstack_data {
    uint64_t srcloc; int32_t depth; uint16_t queryId; uint8_t context;
};
struct ___tracy_gpu_zone_end_data { uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_time_data { int64_t gpuTime; uint16_t queryId; uint8_t context; };
struct ___tracy_gpu_new_context_data { int64_t gpuTime; float period; uint8_t context, flags, type; };
struct ___tracy_gpu_context_name_data { uint8_t context; const char *name; uint16_t len; };
struct ___tracy_gpu_calibration_data { int64_t gpuTime, cpuDelta; uint8_t context; };
struct ___tracy_gpu_time_sync_data { int64_t gpuTime; uint8_t context; };
// clang-format on

#ifndef WEFT_TRACY_API_
#define WEFT_TRACY_API_ WEFT_IMPORT_ WEFT_ATTRIBUTES_(nothrow)
#endif
#define WEFT_TRACY_PLACE_ const struct ___tracy_source_location_data *place

WEFT_TRACY_API_ void ___tracy_startup_profiler(void);
WEFT_TRACY_API_ void ___tracy_shutdown_profiler(void);
WEFT_TRACY_API_ int32_t ___tracy_profiler_started(void);
WEFT_TRACY_API_ int32_t ___tracy_connected(void);
WEFT_TRACY_API_ int64_t ___tracy_get_time(void);
WEFT_TRACY_API_ int ___tracy_begin_sampling_profiling(void);
WEFT_TRACY_API_ void ___tracy_end_sampling_profiling(void);
WEFT_TRACY_API_ void ___tracy_set_thread_name(const char *name);
WEFT_TRACY_API_ void ___tracy_fiber_enter(const char *name);
WEFT_TRACY_API_ void ___tracy_fiber_leave(void);

// What these two return serves for one beginning of a zone.
WEFT_TRACY_API_ uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_size,
                                               const char *function, size_t function_size,
                                               uint32_t rgb);
WEFT_TRACY_API_ uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file,
                                                    size_t file_size, const char *function,
                                                    size_t function_size, const char *name,
                                                    size_t name_size, uint32_t rgb);

WEFT_TRACY_API_ TracyCZoneCtx ___tracy_emit_zone_begin(WEFT_TRACY_PLACE_, int32_t active);
WEFT_TRACY_API_ TracyCZoneCtx ___tracy_emit_zone_begin_callstack(WEFT_TRACY_PLACE_, int32_t depth,
                                                                 int32_t active);
WEFT_TRACY_API_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t place, int32_t active);
WEFT_TRACY_API_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t place,
                                                                       int32_t depth,
                                                                       int32_t active);
WEFT_TRACY_API_ void ___tracy_emit_zone_end(TracyCZoneCtx zone);
WEFT_TRACY_API_ void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size);
WEFT_TRACY_API_ void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size);
WEFT_TRACY_API_ WEFT_FORMAT_(2, 3) void ___tracy_emit_zone_text_fmt(TracyCZoneCtx zone,
                                                                    const char *format, ...);
WEFT_TRACY_API_ WEFT_FORMAT_(2, 3) void ___tracy_emit_zone_name_fmt(TracyCZoneCtx zone,
                                                                    const char *format, ...);
WEFT_TRACY_API_ void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t rgb);
WEFT_TRACY_API_ void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value);

WEFT_TRACY_API_ void ___tracy_emit_frame_mark(const char *name);
WEFT_TRACY_API_ void ___tracy_emit_frame_mark_start(const char *name);
WEFT_TRACY_API_ void ___tracy_emit_frame_mark_end(const char *name);
WEFT_TRACY_API_ void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height,
                                               uint8_t offset, int32_t flip);

WEFT_TRACY_API_ void ___tracy_emit_plot(const char *name, double value);
WEFT_TRACY_API_ void ___tracy_emit_plot_float(const char *name, float value);
WEFT_TRACY_API_ void ___tracy_emit_plot_int(const char *name, int64_t value);
WEFT_TRACY_API_ void ___tracy_emit_plot_config(const char *name, int32_t type, int32_t step,
                                               int32_t fill, uint32_t rgb);

WEFT_TRACY_API_ void ___tracy_emit_message(const char *text, size_t size, int32_t depth);
WEFT_TRACY_API_ void ___tracy_emit_messageL(const char *text, int32_t depth);
WEFT_TRACY_API_ void ___tracy_emit_messageC(const char *text, size_t size, uint32_t rgb,
                                            int32_t depth);
WEFT_TRACY_API_ void ___tracy_emit_messageLC(const char *text, uint32_t rgb, int32_t depth);
WEFT_TRACY_API_ void ___tracy_emit_message_appinfo(const char *text, size_t size);
WEFT_TRACY_API_ void ___tracy_emit_logString(int8_t severity, int32_t rgb, int32_t depth,
                                             size_t size, const char *text);
WEFT_TRACY_API_ void ___tracy_emit_logStringL(int8_t severity, int32_t rgb, int32_t depth,
                                              const char *text);

// Otherwise GCC warns that a fresh block is read before it is written.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 11
#define WEFT_TRACY_MEMORY_ WEFT_TRACY_API_ __attribute__((access(none, 1)))
#else
#define WEFT_TRACY_MEMORY_ WEFT_TRACY_API_
#endif
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_alloc(const void *block, size_t size, int32_t secure);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_alloc_callstack(const void *block, size_t size,
                                                             int32_t depth, int32_t secure);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_alloc_named(const void *block, size_t size,
                                                         int32_t secure, const char *pool);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_alloc_callstack_named(const void *block, size_t size,
                                                                   int32_t depth, int32_t secure,
                                                                   const char *pool);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_free(const void *block, int32_t secure);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_free_callstack(const void *block, int32_t depth,
                                                            int32_t secure);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_free_named(const void *block, int32_t secure,
                                                        const char *pool);
WEFT_TRACY_MEMORY_ void ___tracy_emit_memory_free_callstack_named(const void *block, int32_t depth,
                                                                  int32_t secure, const char *pool);
WEFT_TRACY_API_ void ___tracy_emit_memory_discard(const char *pool, int32_t secure);
WEFT_TRACY_API_ void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure,
                                                            int32_t depth);

WEFT_TRACY_API_ TracyCLockCtx ___tracy_announce_lockable_ctx(WEFT_TRACY_PLACE_);
WEFT_TRACY_API_ void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock);
WEFT_TRACY_API_ int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock);
WEFT_TRACY_API_ void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock);
WEFT_TRACY_API_ void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t acquired);
WEFT_TRACY_API_ void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock);
WEFT_TRACY_API_ void ___tracy_mark_lockable_ctx(TracyCLockCtx lock, WEFT_TRACY_PLACE_);
WEFT_TRACY_API_ void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name,
                                                       size_t size);

WEFT_TRACY_API_ TracyCSharedLockCtx ___tracy_announce_shared_lockable_ctx(WEFT_TRACY_PLACE_);
WEFT_TRACY_API_ void ___tracy_terminate_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ int32_t ___tracy_before_lock_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ void ___tracy_after_lock_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ void ___tracy_after_try_lock_shared_lockable_ctx(TracyCSharedLockCtx lock,
                                                                 int32_t acquired);
WEFT_TRACY_API_ void ___tracy_after_unlock_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ int32_t ___tracy_before_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ void ___tracy_after_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ void ___tracy_after_try_lock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock,
                                                                        int32_t acquired);
WEFT_TRACY_API_ void ___tracy_after_unlock_shared_shared_lockable_ctx(TracyCSharedLockCtx lock);
WEFT_TRACY_API_ void ___tracy_mark_shared_lockable_ctx(TracyCSharedLockCtx lock, WEFT_TRACY_PLACE_);
WEFT_TRACY_API_ void ___tracy_custom_name_shared_lockable_ctx(TracyCSharedLockCtx lock,
                                                              const char *name, size_t size);

// Each of these also has a twin whose name ends in _serial.
#define WEFT_TRACY_DECLARE_GPU_(name, type)                                                        \
    WEFT_TRACY_API_ void ___tracy_emit_gpu_##name(struct ___tracy_gpu_##type##_data data);         \
    WEFT_TRACY_API_ void ___tracy_emit_gpu_##name##_serial(struct ___tracy_gpu_##type##_data data);
WEFT_TRACY_DECLARE_GPU_(zone_begin, zone_begin)
WEFT_TRACY_DECLARE_GPU_(zone_begin_callstack, zone_begin_callstack)
WEFT_TRACY_DECLARE_GPU_(zone_begin_alloc, zone_begin)
WEFT_TRACY_DECLARE_GPU_(zone_begin_alloc_callstack, zone_begin_callstack)
WEFT_TRACY_DECLARE_GPU_(zone_end, zone_end)
WEFT_TRACY_DECLARE_GPU_(time, time)
WEFT_TRACY_DECLARE_GPU_(new_context, new_context)
WEFT_TRACY_DECLARE_GPU_(context_name, context_name)
WEFT_TRACY_DECLARE_GPU_(calibration, calibration)
WEFT_TRACY_DECLARE_GPU_(time_sync, time_sync)
// NOLINTEND(bugprone-reserved-identifier)

// For what Tracy has only in C++.
WEFT_TRACY_API_ WEFT_FORMAT_(2, 3) void weft_tracy_section_setup(uint16_t category,
                                                                 const char *format, ...);
// 0 if nothing records.
WEFT_TRACY_API_ WEFT_FORMAT_(2, 3) uint32_t
    weft_tracy_section_enter(uint16_t category, const char *format, ...);
WEFT_TRACY_API_ void weft_tracy_section_leave(uint32_t id);
WEFT_TRACY_API_ void weft_tracy_message_at(struct weft_site *site, const char *text);
WEFT_TRACY_API_ uint32_t weft_tracy_thread_id(void);
// NULL if the thread has not named itself.
WEFT_TRACY_API_ const char *weft_tracy_thread_name(uint32_t id);

#ifdef __cplusplus
}
#endif

#endif
