// Tracy's macros for C, recorded by weft. Those that are statements in Tracy end with a semicolon
// here too, since programs leave theirs out.
#ifndef WEFT_TRACY_C_H
#define WEFT_TRACY_C_H

#include "../common/weft_tracy.h"
#if WEFT_TRACY_ENABLED_
#include "../common/weft_tracy_memory.h"
#endif

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

enum TracyMessageSeverity {
    TracyMessageSeverityTrace,
    TracyMessageSeverityDebug,
    TracyMessageSeverityInfo,
    TracyMessageSeverityWarning,
    TracyMessageSeverityError,
    TracyMessageSeverityFatal
};

#if !WEFT_TRACY_ENABLED_
typedef const void *TracyCZoneCtx, *TracyCLockCtx, *TracyCSharedLockCtx;
#endif

#define WEFT_TRACY_C_ZONE_(site, zone, name, rgb, depth, is_wanted)                                \
    WEFT_TRACY_(WEFT_TRACY_SITE_(site, name, rgb);                                                 \
                TracyCZoneCtx zone = {0, (is_wanted) && WEFT_IS_ACTIVE_};                          \
                WEFT_TRACY_IF_((zone).active, weft_begin(WEFT_ADDRESS_(site)));                    \
                WEFT_TRACY_IF_((depth) > 0 && (zone).active, weft_zone_stack());)
#define WEFT_TRACY_DO_(expression) WEFT_TRACY_(expression;)
#define WEFT_TRACY_IN_(zone, call) WEFT_TRACY_DO_(WEFT_TRACY_IF_((zone).active, call))

#define TracyCZoneNCS(zone, name, rgb, depth, active)                                              \
    WEFT_TRACY_C_ZONE_(WEFT_UNIQUE_, zone, name, rgb, depth, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneNCS(zone, name, 0, depth, active)
#define TracyCZoneCS(zone, rgb, depth, active)                                                     \
    TracyCZoneNCS(zone, TracyFunction, rgb, depth, active)
#define TracyCZoneS(zone, depth, active) TracyCZoneCS(zone, 0, depth, active)
#define TracyCZoneNC(zone, name, rgb, active)                                                      \
    TracyCZoneNCS(zone, name, rgb, TRACY_CALLSTACK, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, rgb, active) TracyCZoneNC(zone, TracyFunction, rgb, active)
#define TracyCZone(zone, active) TracyCZoneC(zone, 0, active)
#define TracyCZoneEnd(zone) WEFT_TRACY_IN_(zone, weft_end())
#define TracyCZoneText(zone, text, size) WEFT_TRACY_DO_(___tracy_emit_zone_text(zone, text, size))
#define TracyCZoneTextF(zone, ...) WEFT_TRACY_IN_(zone, weft_zone_text(__VA_ARGS__))
#define TracyCZoneName(zone, text, size) WEFT_TRACY_DO_(___tracy_emit_zone_name(zone, text, size))
#define TracyCZoneNameF(zone, ...) WEFT_TRACY_IN_(zone, weft_zone_name(__VA_ARGS__))
#define TracyCZoneColor(zone, rgb) WEFT_TRACY_IN_(zone, weft_zone_color(rgb))
#define TracyCZoneValue(zone, value) WEFT_TRACY_IN_(zone, weft_zone_value(WEFT_AS_(int64_t, value)))

#define TracyCFrameMarkNamed(name) WEFT_TRACY_DO_(WEFT_TRACY_CALL_(___tracy_emit_frame_mark(name)))
#define TracyCFrameMark TracyCFrameMarkNamed(WEFT_NULL_)
#define TracyCFrameMarkStart(name)                                                                 \
    WEFT_TRACY_DO_(WEFT_TRACY_CALL_(___tracy_emit_frame_mark_start(name)))
#define TracyCFrameMarkEnd(name)                                                                   \
    WEFT_TRACY_DO_(WEFT_TRACY_CALL_(___tracy_emit_frame_mark_end(name)))
#define TracyCFrameImage(...) WEFT_TRACY_DO_(WEFT_TRACY_IMAGE_(__VA_ARGS__))

#define TracyCPlot(name, value) WEFT_TRACY_DO_(WEFT_TRACY_PLOT_(name, value))
#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) TracyCPlot(name, value)
#define TracyCPlotConfig(...)                                                                      \
    WEFT_TRACY_DO_(WEFT_TRACY_IGNORE_(___tracy_emit_plot_config(__VA_ARGS__)))

// These are statements in Tracy 0.13 and expressions in 0.14, and no macro can be both.
#ifdef WEFT_TRACY_MESSAGE_EXPRESSIONS
#define TracyCMessageS(text, size, depth)                                                          \
    WEFT_TRACY_OR_(WEFT_TRACY_MESSAGE_(text, size, depth), (void)0)
#else
#define TracyCMessageS(text, size, depth) WEFT_TRACY_DO_(WEFT_TRACY_MESSAGE_(text, size, depth))
#endif
#define TracyCMessageLS(text, depth) TracyCMessageS(text, SIZE_MAX, depth)
#define TracyCMessageCS(text, size, rgb, depth)                                                    \
    TracyCMessageS(text, size, (WEFT_TRACY_USE_(rgb), depth))
#define TracyCMessageLCS(text, rgb, depth) TracyCMessageCS(text, SIZE_MAX, rgb, depth)
#define TracyCMessage(text, size) TracyCMessageS(text, size, TRACY_CALLSTACK)
#define TracyCMessageL(text) TracyCMessageLS(text, TRACY_CALLSTACK)
#define TracyCMessageC(text, size, rgb) TracyCMessageCS(text, size, rgb, TRACY_CALLSTACK)
#define TracyCMessageLC(text, rgb) TracyCMessageLCS(text, rgb, TRACY_CALLSTACK)
#define TracyCAppInfo(text, size)                                                                  \
    WEFT_TRACY_DO_(WEFT_TRACY_CALL_(___tracy_emit_message_appinfo(text, size)))

// An allocation always has its stack.
#define TracyCAllocN(block, size, pool) WEFT_TRACY_ALLOC_(block, size, pool)
#define TracyCFreeN(block, pool) WEFT_TRACY_FREE_(block, pool)
#define TracyCAlloc(block, size) TracyCAllocN(block, size, WEFT_NULL_)
#define TracyCFree(block) TracyCFreeN(block, WEFT_NULL_)
#define TracyCAllocNS(block, size, depth, pool)                                                    \
    TracyCAllocN(block, size, (WEFT_TRACY_USE_(depth), pool))
#define TracyCFreeNS(block, depth, pool) TracyCFreeN(block, (WEFT_TRACY_USE_(depth), pool))
#define TracyCAllocS(block, size, depth) TracyCAllocNS(block, size, depth, WEFT_NULL_)
#define TracyCFreeS(block, depth) TracyCFreeNS(block, depth, WEFT_NULL_)
#define TracyCMemoryDiscard(pool)                                                                  \
    WEFT_TRACY_DO_(WEFT_TRACY_CALL_(___tracy_emit_memory_discard(pool, 0)))
#define TracyCMemoryDiscardS(pool, depth)                                                          \
    WEFT_TRACY_CALL_(___tracy_emit_memory_discard_callstack(pool, 0, depth))
#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureFree TracyCFree
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

#define WEFT_TRACY_C_LOCK_(place, lock, announce)                                                  \
    WEFT_TRACY_(static const struct ___tracy_source_location_data place = {#lock, TracyFunction,   \
                                                                           TracyFile, TracyLine,   \
                                                                           0};                     \
                (lock) = announce(&(place));)
#define TracyCLockAnnounce(lock)                                                                   \
    WEFT_TRACY_C_LOCK_(WEFT_UNIQUE_, lock, ___tracy_announce_lockable_ctx)
#define TracyCLockTerminate(lock) WEFT_TRACY_DO_(___tracy_terminate_lockable_ctx(lock))
#define TracyCLockBeforeLock(lock) WEFT_TRACY_DO_(___tracy_before_lock_lockable_ctx(lock))
#define TracyCLockAfterLock(lock)                                                                  \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_lock_lockable_ctx(lock)))
#define TracyCLockAfterTryLock(lock, acquired)                                                     \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_try_lock_lockable_ctx(lock, acquired)))
#define TracyCLockAfterUnlock(lock)                                                                \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_unlock_lockable_ctx(lock)))
#define TracyCLockMark(lock) WEFT_TRACY_DO_(WEFT_TRACY_USE_(lock))
#define TracyCLockCustomName(lock, name, size)                                                     \
    WEFT_TRACY_DO_(___tracy_custom_name_lockable_ctx(lock, name, size))

#define TracyCSharedLockAnnounce(lock)                                                             \
    WEFT_TRACY_C_LOCK_(WEFT_UNIQUE_, lock, ___tracy_announce_shared_lockable_ctx)
#define TracyCSharedLockTerminate(lock) WEFT_TRACY_DO_(___tracy_terminate_shared_lockable_ctx(lock))
#define TracyCSharedLockBeforeLock(lock)                                                           \
    WEFT_TRACY_DO_(___tracy_before_lock_shared_lockable_ctx(lock))
#define TracyCSharedLockAfterLock(lock)                                                            \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_lock_shared_lockable_ctx(lock)))
#define TracyCSharedLockAfterTryLock(lock, acquired)                                               \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_try_lock_shared_lockable_ctx(lock, acquired)))
#define TracyCSharedLockAfterUnlock(lock)                                                          \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_unlock_shared_lockable_ctx(lock)))
#define TracyCSharedLockBeforeSharedLock(lock)                                                     \
    WEFT_TRACY_DO_(___tracy_before_lock_shared_shared_lockable_ctx(lock))
#define TracyCSharedLockAfterSharedLock(lock)                                                      \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_lock_shared_shared_lockable_ctx(lock)))
#define TracyCSharedLockAfterTrySharedLock(lock, acquired)                                         \
    WEFT_TRACY_DO_(                                                                                \
        WEFT_TRACY_IF_(1, ___tracy_after_try_lock_shared_shared_lockable_ctx(lock, acquired)))
#define TracyCSharedLockAfterSharedUnlock(lock)                                                    \
    WEFT_TRACY_DO_(WEFT_TRACY_IF_(1, ___tracy_after_unlock_shared_shared_lockable_ctx(lock)))
#define TracyCSharedLockMark(lock) TracyCLockMark(lock)
#define TracyCSharedLockCustomName(lock, name, size)                                               \
    WEFT_TRACY_DO_(___tracy_custom_name_shared_lockable_ctx(lock, name, size))

#define TracyCSetThreadName(name) WEFT_TRACY_OR_(___tracy_set_thread_name(name), (void)(name));
#define TracyCFiberEnter(name) WEFT_TRACY_DO_(WEFT_TRACY_CALL_(___tracy_fiber_enter(name)))
#define TracyCFiberLeave WEFT_TRACY_DO_(WEFT_TRACY_CALL_(weft_fiber_leave()))
#define TracyCIsConnected WEFT_TRACY_OR_(WEFT_IS_ACTIVE_, 0)
#define TracyCIsStarted WEFT_TRACY_ENABLED_
#define TracyCBeginSamplingProfiling() WEFT_TRACY_OR_(___tracy_begin_sampling_profiling(), 0)
#define TracyCEndSamplingProfiling() WEFT_TRACY_(___tracy_end_sampling_profiling())

#endif
