// weft: marks for a tracing profiler. C11 or C++11, with GCC, Clang or Microsoft's compiler.
//
// Run the program under `weft record` to record them. Otherwise a macro costs one branch and does
// not evaluate its arguments. With WEFT_DISABLE defined it costs nothing and needs no library.
// Every macro may be used on any thread, in constructors, destructors and signal handlers.
#ifndef WEFT_H
#define WEFT_H

#include <stddef.h>
#include <stdint.h>

// A zone lasts until the end of the scope. `name` is a string constant, `rgb` is 0xRRGGBB. With
// Microsoft's compiler, scopes need C++.
#define WEFT_ZONE(name) WEFT_SCOPE_(WEFT_UNIQUE_, name, 0)
#define WEFT_ZONE_COLORED(name, rgb) WEFT_SCOPE_(WEFT_UNIQUE_, name, rgb)
#define WEFT_FUNCTION() WEFT_ZONE(__func__)

// Where no scope fits. WEFT_END() ends the thread's innermost zone.
#define WEFT_BEGIN(name) WEFT_AT_SITE_(name, weft_begin(WEFT_HERE_))
#define WEFT_END() WEFT_CALL_(weft_end())

// These annotate the innermost open zone. The text is given as to printf.
#define WEFT_ZONE_TEXT(...) WEFT_CALL_(weft_zone_text(__VA_ARGS__))
#define WEFT_ZONE_NAME(...) WEFT_CALL_(weft_zone_name(__VA_ARGS__))
#define WEFT_ZONE_VALUE(value) WEFT_CALL_(weft_zone_value(WEFT_AS_(int64_t, value)))
#define WEFT_ZONE_COLOR(rgb) WEFT_CALL_(weft_zone_color(WEFT_AS_(uint32_t, rgb)))

// Ends one frame of that name and starts the next.
#define WEFT_FRAME(name) WEFT_AT_SITE_(name, weft_frame(WEFT_HERE_))
#define WEFT_COUNTER(name, value)                                                                  \
    WEFT_AT_SITE_(name, weft_counter(WEFT_HERE_, WEFT_AS_(double, value)))
#define WEFT_MESSAGE(...) WEFT_CALL_(weft_message(__VA_ARGS__))
#define WEFT_THREAD_NAME(name) WEFT_CALL_(weft_thread_name(name))
// A message at which `weft record --last` saves what it has.
#define WEFT_SNAPSHOT(...) WEFT_CALL_(weft_snapshot(__VA_ARGS__))

// For frames with pauses between them.
#define WEFT_FRAME_BEGIN(name) WEFT_AT_SITE_(name, weft_frame_begin(WEFT_HERE_))
#define WEFT_FRAME_END(name) WEFT_AT_SITE_(name, weft_frame_end(WEFT_HERE_))

// From ENTER to LEAVE a thread's zones are those of the fiber `id`, an integer or a pointer. Leave
// it before another thread can enter it. SWITCH is a LEAVE and an ENTER. END frees the id.
#define WEFT_FIBER_ENTER(name, id)                                                                 \
    WEFT_AT_SITE_(name, weft_fiber_enter(WEFT_HERE_, "", WEFT_ID_(id)))
#define WEFT_FIBER_SWITCH(name, id)                                                                \
    WEFT_AT_SITE_(name, weft_fiber_switch(WEFT_HERE_, "", WEFT_ID_(id)))
#define WEFT_FIBER_LEAVE() WEFT_CALL_(weft_fiber_leave())
#define WEFT_FIBER_END(id) WEFT_CALL_(weft_fiber_end(WEFT_ID_(id)))

// A span may end on any thread of its process. Its name and id tell it from others.
#define WEFT_SPAN_BEGIN(name, id) WEFT_AT_SITE_(name, weft_span_begin(WEFT_HERE_, WEFT_ID_(id), 0))
#define WEFT_SPAN_TEXT(name, id, ...)                                                              \
    WEFT_AT_SITE_(name, weft_span_text(WEFT_HERE_, WEFT_ID_(id), __VA_ARGS__))
#define WEFT_SPAN_END(name, id) WEFT_AT_SITE_(name, weft_span_end(WEFT_HERE_, WEFT_ID_(id)))

// A flow links the places, in any thread or process, that give the same name and id.
#define WEFT_FLOW_BEGIN(name, id) WEFT_AT_SITE_(name, weft_flow_begin(WEFT_HERE_, WEFT_ID_(id)))
#define WEFT_FLOW_STEP(name, id) WEFT_AT_SITE_(name, weft_flow_step(WEFT_HERE_, WEFT_ID_(id)))
#define WEFT_FLOW_END(name, id) WEFT_AT_SITE_(name, weft_flow_end(WEFT_HERE_, WEFT_ID_(id)))

// These take the call stack: for the innermost open zone, and for a message.
#define WEFT_ZONE_STACK() WEFT_CALL_(weft_zone_stack(); WEFT_KEEP_FRAME_)
#define WEFT_MESSAGE_STACK(...) WEFT_CALL_(weft_message_stack(__VA_ARGS__); WEFT_KEEP_FRAME_)

// For an allocator of the program's own. Mark an allocation after it is made, and a free before.
#define WEFT_ALLOC(pool, block, size)                                                              \
    WEFT_AT_SITE_(pool, weft_alloc(WEFT_HERE_, block, size); WEFT_KEEP_FRAME_)
#define WEFT_FREE(pool, block) WEFT_AT_SITE_(pool, weft_free(WEFT_HERE_, block))
// Frees all of this process's blocks in the pool at once, as when an arena is reset.
#define WEFT_FREE_ALL(pool) WEFT_AT_SITE_(pool, weft_free_all(WEFT_HERE_))

// These time what the GPU does for the GL commands in between, under `weft record --gpu`. Use them
// where a GL command may be used.
#define WEFT_GPU_ZONE(name) WEFT_GPU_SCOPE_(WEFT_UNIQUE_, name)
#define WEFT_GPU_BEGIN(name) WEFT_AT_SITE_(name, weft_gpu_begin(WEFT_HERE_))
#define WEFT_GPU_END() WEFT_CALL_(weft_gpu_end())
// The same for what is recorded into a VkCommandBuffer in between, each time that it is submitted.
#define WEFT_VULKAN_ZONE(commands, name) WEFT_VULKAN_SCOPE_(WEFT_UNIQUE_, commands, name)
#define WEFT_VULKAN_BEGIN(commands, name)                                                          \
    WEFT_AT_SITE_(name, weft_vulkan_begin(WEFT_HERE_, commands))
#define WEFT_VULKAN_END(commands) WEFT_CALL_(weft_vulkan_end(commands))

// For a lock of the program's own. Put the first two around the wait for one that is not free.
// Mark every taking after it succeeds, and every release before it is done.
#define WEFT_LOCK_WAIT(name, lock)                                                                 \
    WEFT_AT_SITE_(name, weft_lock_wait(WEFT_HERE_, lock); WEFT_KEEP_FRAME_)
#define WEFT_LOCK_WAIT_END(lock) WEFT_CALL_(weft_lock_wait_end(lock))
#define WEFT_LOCK_GIVE_UP(lock) WEFT_CALL_(weft_lock_give_up(lock)) // ends a wait that failed
#define WEFT_LOCK_TAKEN(lock) WEFT_CALL_(weft_lock_taken(lock); WEFT_KEEP_FRAME_)
#define WEFT_LOCK_RELEASE(lock) WEFT_CALL_(weft_lock_release(lock); WEFT_KEEP_FRAME_)

// For names that are known only at run time. They are copied at once.
#define WEFT_ZONE_DYNAMIC(name) WEFT_NAMED_SCOPE_(WEFT_UNIQUE_, name)
#define WEFT_BEGIN_DYNAMIC(name) WEFT_AT_SITE_("", weft_begin_named(WEFT_HERE_, name))
#define WEFT_FRAME_DYNAMIC(name) WEFT_AT_SITE_("", weft_frame_named(WEFT_HERE_, name))
#define WEFT_COUNTER_DYNAMIC(name, value)                                                          \
    WEFT_AT_SITE_("", weft_counter_named(WEFT_HERE_, name, WEFT_AS_(double, value)))
#define WEFT_FIBER_ENTER_DYNAMIC(name, id)                                                         \
    WEFT_AT_SITE_("", weft_fiber_enter(WEFT_HERE_, name, WEFT_ID_(id)))
#define WEFT_FIBER_SWITCH_DYNAMIC(name, id)                                                        \
    WEFT_AT_SITE_("", weft_fiber_switch(WEFT_HERE_, name, WEFT_ID_(id)))
#define WEFT_SPAN_BEGIN_DYNAMIC(name, id)                                                          \
    WEFT_BY_NAME_(name, weft_span_begin(WEFT_HERE_, WEFT_ID_(id), 0))
#define WEFT_SPAN_TEXT_DYNAMIC(name, id, ...)                                                      \
    WEFT_BY_NAME_(name, weft_span_text(WEFT_HERE_, WEFT_ID_(id), __VA_ARGS__))
#define WEFT_SPAN_END_DYNAMIC(name, id) WEFT_BY_NAME_(name, weft_span_end(WEFT_HERE_, WEFT_ID_(id)))
#define WEFT_FLOW_BEGIN_DYNAMIC(name, id)                                                          \
    WEFT_BY_NAME_(name, weft_flow_begin(WEFT_HERE_, WEFT_ID_(id)))
#define WEFT_FLOW_STEP_DYNAMIC(name, id)                                                           \
    WEFT_BY_NAME_(name, weft_flow_step(WEFT_HERE_, WEFT_ID_(id)))
#define WEFT_FLOW_END_DYNAMIC(name, id) WEFT_BY_NAME_(name, weft_flow_end(WEFT_HERE_, WEFT_ID_(id)))

// True while events are recorded: a guard for work that only serves the trace.
#define WEFT_RECORDING() WEFT_IS_ACTIVE_

// What follows serves the macros, and bindings for other languages.

#ifdef __cplusplus
extern "C" {
#endif

// A place in the source. It must be writable and start with `cache` 0. No call keeps its address,
// but only one that is used again spares the look-up of its texts.
struct weft_site {
    uint64_t cache;
    const char *name, *file, *function;
    uint32_t line, color;
};

#if defined(__GNUC__) || defined(__clang__)
#define WEFT_ATTRIBUTES_(...) __attribute__((__VA_ARGS__))
// Not static, so that an inline function with external linkage may use it.
#define WEFT_INLINE_                                                                               \
    extern inline WEFT_ATTRIBUTES_(gnu_inline, always_inline, no_instrument_function)
#define WEFT_LOAD_(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
// After a tail call the caller's frame would be missing from the stack.
#define WEFT_KEEP_FRAME_ __asm__ __volatile__("")
#else
#define WEFT_LACKS_ATTRIBUTES_
#define WEFT_ATTRIBUTES_(...)
#define WEFT_INLINE_ static __forceinline
#define WEFT_LOAD_(variable) (*WEFT_AS_(const volatile int *, &(variable)))
#define WEFT_KEEP_FRAME_                                                                           \
    {                                                                                              \
        volatile char weft_kept_ = 0;                                                              \
        (void)weft_kept_;                                                                          \
    }
#endif
// Programs of Microsoft's ABI use the DLL.
#if defined(_MSC_VER)
#define WEFT_IMPORT_ __declspec(dllimport)
#else
#define WEFT_IMPORT_ WEFT_ATTRIBUTES_(visibility("default"))
#endif

#ifdef WEFT_DISABLE
#define WEFT_API_(...)                                                                             \
    WEFT_INLINE_ __VA_ARGS__ {}
#ifdef WEFT_LACKS_ATTRIBUTES_
#pragma warning(push)
#pragma warning(disable : 4100)
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif
#elif defined(__clang__)
#define WEFT_API_(...) WEFT_IMPORT_ WEFT_ATTRIBUTES_(nothrow) __VA_ARGS__;
#else
#define WEFT_API_(...) WEFT_IMPORT_ WEFT_ATTRIBUTES_(nothrow, noplt) __VA_ARGS__;
#endif
// The formats are C99's. To MinGW's GCC, plain `printf` means Microsoft's older ones.
#ifdef __clang__
#define WEFT_FORMAT_(text, first) WEFT_ATTRIBUTES_(format(printf, text, first))
#else
#define WEFT_FORMAT_(text, first) WEFT_ATTRIBUTES_(format(gnu_printf, text, first))
#endif
#define WEFT_PRINTF_ WEFT_FORMAT_(1, 2)
// Otherwise GCC warns that a fresh block is read before it is written.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 11
#define WEFT_ADDRESS_ONLY_ __attribute__((access(none, 2)))
#else
#define WEFT_ADDRESS_ONLY_
#endif

// clang-format off
WEFT_API_(void weft_begin(struct weft_site *site))
WEFT_API_(void weft_begin_named(struct weft_site *site, const char *name))
WEFT_API_(void weft_end(void))
// Ends the innermost zone of that site, and any inside it whose end was skipped by a longjmp.
WEFT_API_(void weft_end_scope(struct weft_site *site))
WEFT_API_(WEFT_PRINTF_ void weft_zone_text(const char *format, ...))
WEFT_API_(WEFT_PRINTF_ void weft_zone_name(const char *format, ...))
WEFT_API_(void weft_zone_value(int64_t value))
WEFT_API_(void weft_zone_color(uint32_t rgb))
WEFT_API_(void weft_frame(struct weft_site *site))
WEFT_API_(void weft_frame_named(struct weft_site *site, const char *name))
WEFT_API_(void weft_frame_begin(struct weft_site *site))
WEFT_API_(void weft_frame_end(struct weft_site *site))
WEFT_API_(void weft_counter(struct weft_site *site, double value))
WEFT_API_(void weft_counter_named(struct weft_site *site, const char *name, double value))
WEFT_API_(WEFT_PRINTF_ void weft_message(const char *format, ...))
WEFT_API_(WEFT_PRINTF_ void weft_snapshot(const char *format, ...))
WEFT_API_(void weft_thread_name(const char *name))
WEFT_API_(void weft_zone_stack(void))
WEFT_API_(WEFT_PRINTF_ void weft_message_stack(const char *format, ...))
WEFT_API_(WEFT_ADDRESS_ONLY_ void weft_alloc(struct weft_site *pool, const void *block, size_t size))
WEFT_API_(WEFT_ADDRESS_ONLY_ void weft_free(struct weft_site *pool, const void *block))
WEFT_API_(void weft_free_all(struct weft_site *pool))
WEFT_API_(void weft_gpu_begin(struct weft_site *site))
WEFT_API_(void weft_gpu_end(void))
WEFT_API_(void weft_vulkan_begin(struct weft_site *site, void *commands))
WEFT_API_(void weft_vulkan_end(void *commands))
WEFT_API_(void weft_lock_wait(struct weft_site *name, const volatile void *lock))
WEFT_API_(void weft_lock_wait_end(const volatile void *lock))
WEFT_API_(void weft_lock_give_up(const volatile void *lock))
WEFT_API_(void weft_lock_taken(const volatile void *lock))
WEFT_API_(void weft_lock_release(const volatile void *lock))
// A `name` that is not empty replaces the site's.
WEFT_API_(void weft_fiber_enter(struct weft_site *site, const char *name, uint64_t id))
WEFT_API_(void weft_fiber_switch(struct weft_site *site, const char *name, uint64_t id))
WEFT_API_(void weft_fiber_leave(void))
WEFT_API_(void weft_fiber_end(uint64_t id))
WEFT_API_(void weft_span_begin(struct weft_site *site, uint64_t id, uint64_t nanoseconds_ago))
WEFT_API_(WEFT_FORMAT_(3, 4)
          void weft_span_text(struct weft_site *site, uint64_t id, const char *format, ...))
WEFT_API_(void weft_span_end(struct weft_site *site, uint64_t id))
WEFT_API_(void weft_flow_begin(struct weft_site *site, uint64_t id))
WEFT_API_(void weft_flow_step(struct weft_site *site, uint64_t id))
WEFT_API_(void weft_flow_end(struct weft_site *site, uint64_t id))
// clang-format on

#ifdef WEFT_DISABLE
#ifdef WEFT_LACKS_ATTRIBUTES_
#pragma warning(pop)
#else
#pragma GCC diagnostic pop
#endif

// The arguments stay in dead code, so that they are checked and count as used.
#define WEFT_IS_ACTIVE_ 0
#define WEFT_SITE_(variable, name, rgb) struct weft_site variable = {0, name, "", "", 0, rgb}
#define WEFT_SCOPE_(id, name, rgb) WEFT_CALL_((void)(name); (void)(rgb))
#define WEFT_NAMED_SCOPE_(id, name) WEFT_CALL_((void)(name))
#define WEFT_GPU_SCOPE_(id, name) WEFT_CALL_((void)(name))
#define WEFT_VULKAN_SCOPE_(id, commands, name) WEFT_CALL_((void)(commands); (void)(name))
#else
// Not 0 while events may be recorded.
extern WEFT_IMPORT_ int weft_active;

// C forbids such a function a static variable that can change. A site may differ from one copy of
// the function to the next, so each compiler is kept from saying so.
#if defined(__cplusplus) || defined(WEFT_LACKS_ATTRIBUTES_)
#define WEFT_STATIC_SITE_(variable, ...) static struct weft_site variable = {__VA_ARGS__}
#elif defined(__clang__)
#define WEFT_STATIC_SITE_(variable, ...)                                                           \
    _Pragma("clang diagnostic push") _Pragma(                                                      \
        "clang diagnostic ignored \"-Wstatic-local-in-inline\"") static struct weft_site variable  \
        _Pragma("clang diagnostic pop") = {__VA_ARGS__}
#else
#ifdef __ELF__
#define WEFT_SITES_SECTION_ ".data.weft_sites"
#else
#define WEFT_SITES_SECTION_ ".data$weft_sites"
#endif
#define WEFT_STATIC_SITE_(variable, ...)                                                           \
    static const struct weft_site variable                                                         \
        __attribute__((section(WEFT_SITES_SECTION_))) = {__VA_ARGS__}
#define WEFT_ADDRESS_(site) ((struct weft_site *)(uintptr_t) & (site))
#endif

WEFT_INLINE_ void weft_leave_scope_(struct weft_site *const *site) {
    if (*site)
        weft_end_scope(*site);
}

WEFT_INLINE_ void weft_leave_gpu_scope_(struct weft_site *const *site) {
    if (*site)
        weft_gpu_end();
}

WEFT_INLINE_ void weft_leave_vulkan_scope_(void *const *commands) {
    if (*commands)
        weft_vulkan_end(*commands);
}

#define WEFT_IS_ACTIVE_ (WEFT_LOAD_(weft_active) != 0)
#define WEFT_SITE_(variable, name, rgb)                                                            \
    WEFT_REQUIRE_CONSTANT_(WEFT_JOIN_(variable, name_), name)                                      \
    WEFT_STATIC_SITE_(variable, 0, name, __FILE__, __func__, __LINE__, rgb)
#define WEFT_SCOPE_(id, name, rgb)                                                                 \
    WEFT_SITE_(id, name, rgb);                                                                     \
    WEFT_UNTIL_SCOPE_ENDS_(id, weft_begin(WEFT_ADDRESS_(id)), weft_leave_scope_)
#define WEFT_NAMED_SCOPE_(id, name)                                                                \
    WEFT_SITE_(id, "", 0);                                                                         \
    WEFT_UNTIL_SCOPE_ENDS_(id, weft_begin_named(WEFT_ADDRESS_(id), name), weft_leave_scope_)
#define WEFT_GPU_SCOPE_(id, name)                                                                  \
    WEFT_SITE_(id, name, 0);                                                                       \
    WEFT_UNTIL_SCOPE_ENDS_(id, weft_gpu_begin(WEFT_ADDRESS_(id)), weft_leave_gpu_scope_)
#define WEFT_VULKAN_SCOPE_(id, commands, name)                                                     \
    WEFT_SITE_(id, name, 0);                                                                       \
    WEFT_UNTIL_LEFT_(void *, WEFT_JOIN_(id, scope_), weft_leave_vulkan_scope_,                     \
                     WEFT_IS_ACTIVE_ ? WEFT_AS_(void *, commands) : WEFT_NULL_);                   \
    (WEFT_JOIN_(id, scope_) ? weft_vulkan_begin(WEFT_ADDRESS_(id), WEFT_JOIN_(id, scope_))         \
                            : WEFT_AS_(void, 0))
#define WEFT_UNTIL_SCOPE_ENDS_(id, begin, leave)                                                   \
    WEFT_UNTIL_LEFT_(struct weft_site *, WEFT_JOIN_(id, scope_), leave,                            \
                     WEFT_IS_ACTIVE_ ? ((begin), WEFT_ADDRESS_(id)) : WEFT_NULL_)

// Declares a variable whose address goes to `leave` at the end of its scope.
#if !defined(WEFT_LACKS_ATTRIBUTES_)
#define WEFT_UNTIL_LEFT_(type, variable, leave, value)                                             \
    WEFT_ATTRIBUTES_(cleanup(leave), unused) type const variable = value
#elif defined(__cplusplus)
extern "C++" template <class Value> struct weft_scope_ {
    Value value;
    void (*leave)(Value const *);
    __forceinline operator Value() const {
        return value;
    }
    __forceinline ~weft_scope_() {
        leave(&value);
    }
};
#define WEFT_UNTIL_LEFT_(type, variable, leave, value)                                             \
    const weft_scope_<type> variable = {value, leave}
#else
#define WEFT_UNTIL_LEFT_(type, variable, leave, value)                                             \
    this_compiler_has_no_scopes_in_C_so_use_WEFT_BEGIN_and_WEFT_END
#endif
#endif

#ifndef WEFT_ADDRESS_
#define WEFT_ADDRESS_(site) (&(site))
#endif
#define WEFT_HERE_ WEFT_ADDRESS_(weft_site_)
#define WEFT_CALL_(...)                                                                            \
    do {                                                                                           \
        if (WEFT_IS_ACTIVE_) {                                                                     \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
#define WEFT_AT_SITE_(name, call) WEFT_CALL_(WEFT_SITE_(weft_site_, name, 0); call)
#define WEFT_BY_NAME_(name, call)                                                                  \
    WEFT_CALL_(struct weft_site weft_site_ = {0, name, "", "", 0, 0}; call)
// A length as the precision of "%.*s".
#define WEFT_PRECISION_(length)                                                                    \
    WEFT_AS_(int, WEFT_AS_(size_t, length) < INT32_MAX ? WEFT_AS_(size_t, length) : INT32_MAX)
#define WEFT_PASTE_(left, right) left##right
#define WEFT_JOIN_(left, right) WEFT_PASTE_(left, right)
#define WEFT_UNIQUE_ WEFT_JOIN_(weft_zone_, __COUNTER__)

#ifdef __cplusplus
}
#define WEFT_AS_(type, value) static_cast<type>(value)
#define WEFT_ID_(value) uint64_t(value)
#define WEFT_NULL_ nullptr
// C++ would accept any name for a static site, and keep the first for good.
#define WEFT_REQUIRE_CONSTANT_(id, name)                                                           \
    constexpr const char *id = name;                                                               \
    (void)id;
#else
#define WEFT_AS_(type, value) ((type)(value))
#define WEFT_ID_(value) ((uint64_t)(value))
#define WEFT_NULL_ NULL
#define WEFT_REQUIRE_CONSTANT_(id, name)
#endif

#endif
