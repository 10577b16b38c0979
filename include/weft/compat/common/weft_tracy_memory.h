// Tracy 0.14 took the flag `secure` out of its functions for memory, and kept their names. This
// lets source code call either form: by overloads in C++, and by counting arguments in C.
#ifndef WEFT_TRACY_MEMORY_H
#define WEFT_TRACY_MEMORY_H

#include "weft_tracy_functions.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
// The short forms have symbols of their own, or link-time optimisation would warn of the two types.
#if defined(__cplusplus) && defined(WEFT_LACKS_ATTRIBUTES_)
#define WEFT_TRACY_SHORT_(attributes, name, ...)                                                   \
    extern "C" attributes void weft_tracy_short_##name(__VA_ARGS__);                               \
    extern "C++" template <class... Values>                                                        \
    __forceinline auto ___tracy_emit_memory_##name(Values... values)                               \
        ->decltype(weft_tracy_short_##name(values...)) {                                           \
        return weft_tracy_short_##name(values...);                                                 \
    }                                                                                              \
    static_assert(true, "takes the semicolon")
#elif defined(__cplusplus)
#define WEFT_TRACY_SHORT_(attributes, name, ...)                                                   \
    extern "C++" attributes void ___tracy_emit_memory_##name(__VA_ARGS__) __asm__(                 \
        "weft_tracy_short_" #name)
#else
#define WEFT_TRACY_SHORT_(attributes, name, ...)                                                   \
    attributes void weft_tracy_short_##name(__VA_ARGS__)
#endif

WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, alloc, const void *block, size_t size);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, alloc_callstack, const void *block, size_t size,
                  int32_t depth);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, alloc_named, const void *block, size_t size,
                  const char *pool);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, alloc_callstack_named, const void *block, size_t size,
                  int32_t depth, const char *pool);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, free, const void *block);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, free_callstack, const void *block, int32_t depth);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, free_named, const void *block, const char *pool);
WEFT_TRACY_SHORT_(WEFT_TRACY_MEMORY_, free_callstack_named, const void *block, int32_t depth,
                  const char *pool);
WEFT_TRACY_SHORT_(WEFT_TRACY_API_, discard, const char *pool);
WEFT_TRACY_SHORT_(WEFT_TRACY_API_, discard_callstack, const char *pool, int32_t depth);

#ifndef __cplusplus
// The number is that of the short form's arguments.
#define WEFT_TRACY_PICK_1_(a, b, chosen, ...) chosen
#define WEFT_TRACY_PICK_2_(a, b, c, chosen, ...) chosen
#define WEFT_TRACY_PICK_3_(a, b, c, d, chosen, ...) chosen
#define WEFT_TRACY_PICK_4_(a, b, c, d, e, chosen, ...) chosen
#define WEFT_TRACY_EITHER_(count, name, ...)                                                       \
    (WEFT_TRACY_PICK_##count##_(__VA_ARGS__, ___tracy_emit_memory_##name, weft_tracy_short_##name, \
                                0))(__VA_ARGS__)

#define ___tracy_emit_memory_alloc(...) WEFT_TRACY_EITHER_(2, alloc, __VA_ARGS__)
#define ___tracy_emit_memory_alloc_callstack(...)                                                  \
    WEFT_TRACY_EITHER_(3, alloc_callstack, __VA_ARGS__)
#define ___tracy_emit_memory_alloc_named(...) WEFT_TRACY_EITHER_(3, alloc_named, __VA_ARGS__)
#define ___tracy_emit_memory_alloc_callstack_named(...)                                            \
    WEFT_TRACY_EITHER_(4, alloc_callstack_named, __VA_ARGS__)
#define ___tracy_emit_memory_free(...) WEFT_TRACY_EITHER_(1, free, __VA_ARGS__)
#define ___tracy_emit_memory_free_callstack(...) WEFT_TRACY_EITHER_(2, free_callstack, __VA_ARGS__)
#define ___tracy_emit_memory_free_named(...) WEFT_TRACY_EITHER_(2, free_named, __VA_ARGS__)
#define ___tracy_emit_memory_free_callstack_named(...)                                             \
    WEFT_TRACY_EITHER_(3, free_callstack_named, __VA_ARGS__)
#define ___tracy_emit_memory_discard(...) WEFT_TRACY_EITHER_(1, discard, __VA_ARGS__)
#define ___tracy_emit_memory_discard_callstack(...)                                                \
    WEFT_TRACY_EITHER_(2, discard_callstack, __VA_ARGS__)
#endif
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#endif
