// What the headers for Tracy's macros share. They are weft's own code, and only take over names.
#ifndef WEFT_TRACY_H
#define WEFT_TRACY_H

#include "../../../weft.h"

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TracyConcat
#define TracyConcat(left, right) WEFT_JOIN_(left, right)
#define TracyConcatIndirect(left, right) WEFT_PASTE_(left, right)
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif

#if defined(TRACY_ENABLE) && !defined(WEFT_DISABLE)
#define WEFT_TRACY_ENABLED_ 1
#define WEFT_TRACY_(...) __VA_ARGS__
#define WEFT_TRACY_OR_(enabled, disabled) enabled
#include "weft_tracy_functions.h"

WEFT_INLINE_ void weft_tracy_keep_frame_(void) {
    WEFT_KEEP_FRAME_;
}
#else
#define WEFT_TRACY_ENABLED_ 0
#define WEFT_TRACY_(...)
#define WEFT_TRACY_OR_(enabled, disabled) disabled
#endif

// Expressions, as Tracy's are. The call and its arguments are skipped unless events are recorded.
#define WEFT_TRACY_IF_(condition, call)                                                            \
    WEFT_TRACY_(((condition) ? ((call), weft_tracy_keep_frame_()) : WEFT_AS_(void, 0)))
#define WEFT_TRACY_CALL_(call) WEFT_TRACY_IF_(WEFT_IS_ACTIVE_, call)
// For what has no counterpart. The arguments stay in dead code, so that they count as used.
#define WEFT_TRACY_IGNORE_(...) WEFT_TRACY_IF_(0, (__VA_ARGS__))
#define WEFT_TRACY_USE_(value) WEFT_AS_(void, value)

#define WEFT_TRACY_SITE_(variable, name, rgb)                                                      \
    WEFT_STATIC_SITE_(variable, 0, name, TracyFile, TracyFunction, TracyLine,                      \
                      WEFT_AS_(uint32_t, rgb))
#define WEFT_TRACY_ALLOC_(block, size, pool)                                                       \
    WEFT_TRACY_CALL_(___tracy_emit_memory_alloc_named(block, WEFT_AS_(size_t, size), 0, pool))
#define WEFT_TRACY_FREE_(block, pool)                                                              \
    WEFT_TRACY_CALL_(___tracy_emit_memory_free_named(block, 0, pool))
#define WEFT_TRACY_MESSAGE_(text, size, depth)                                                     \
    WEFT_TRACY_CALL_(___tracy_emit_message(text, WEFT_AS_(size_t, size), WEFT_AS_(int32_t, depth)))
#ifdef TRACY_NO_FRAME_IMAGE
#define WEFT_TRACY_IMAGE_(...) WEFT_TRACY_IGNORE_(___tracy_emit_frame_image(__VA_ARGS__))
#else
#define WEFT_TRACY_IMAGE_(...) WEFT_TRACY_CALL_(___tracy_emit_frame_image(__VA_ARGS__))
#endif
#define WEFT_TRACY_PLOT_(name, value)                                                              \
    WEFT_TRACY_CALL_(___tracy_emit_plot(name, WEFT_AS_(double, value)))

#endif
