// Tracy's macros for C++, recorded by weft.
#ifndef WEFT_TRACY_HPP
#define WEFT_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"
#if WEFT_TRACY_ENABLED_
#include "../common/weft_tracy_classes.hpp"
#endif

// A ZoneScoped in an inner scope hides the outer one's variable on purpose. Programs may leave out
// the semicolon after a zone.
// clang-format off
#define WEFT_TRACY_ZONE_(site, zone, name, rgb, depth, argument)                                   \
    WEFT_TRACY_(WEFT_TRACY_SITE_(site, name, rgb);                                                 \
                _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")      \
                ::tracy::ScopedZone zone{site, argument};                                          \
                _Pragma("GCC diagnostic pop")                                                      \
                WEFT_TRACY_IF_((depth) > 0 && (zone).IsActive(), weft_zone_stack());)
#define SuppressVarShadowWarning(...)                                                              \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")                  \
    __VA_ARGS__;                                                                                   \
    _Pragma("GCC diagnostic pop")
// clang-format on
#define WEFT_TRACY_TRANSIENT_(zone, name, rgb, depth, active)                                      \
    WEFT_TRACY_ZONE_(WEFT_UNIQUE_, zone, "", 0, depth,                                             \
                     (active) && WEFT_IS_ACTIVE_ ? static_cast<const char *>(name) : nullptr)      \
    WEFT_TRACY_(WEFT_TRACY_IF_((rgb) != 0, (zone).Color(rgb));)
#define WEFT_TRACY_SCOPED_ ___tracy_scoped_zone

#define ZoneNamedNCS(zone, name, rgb, depth, active)                                               \
    WEFT_TRACY_ZONE_(WEFT_UNIQUE_, zone, name, rgb, depth, static_cast<bool>(active))
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedNCS(zone, name, 0, depth, active)
#define ZoneNamedCS(zone, rgb, depth, active) ZoneNamedNCS(zone, TracyFunction, rgb, depth, active)
#define ZoneNamedS(zone, depth, active) ZoneNamedCS(zone, 0, depth, active)
#define ZoneNamedNC(zone, name, rgb, active) ZoneNamedNCS(zone, name, rgb, TRACY_CALLSTACK, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, rgb, active) ZoneNamedNC(zone, TracyFunction, rgb, active)
#define ZoneNamed(zone, active) ZoneNamedC(zone, 0, active)

#define ZoneScopedNCS(name, rgb, depth) ZoneNamedNCS(WEFT_TRACY_SCOPED_, name, rgb, depth, true)
#define ZoneScopedNS(name, depth) ZoneScopedNCS(name, 0, depth)
#define ZoneScopedCS(rgb, depth) ZoneScopedNCS(TracyFunction, rgb, depth)
#define ZoneScopedS(depth) ZoneScopedCS(0, depth)
#define ZoneScopedNC(name, rgb) ZoneScopedNCS(name, rgb, TRACY_CALLSTACK)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(rgb) ZoneScopedNC(TracyFunction, rgb)
#define ZoneScoped ZoneScopedC(0)

// Any zone of weft's survives the unloading of its library.
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientS(zone, depth, active) ZoneNamedS(zone, depth, active)
#define ZoneTransientNS(zone, name, depth, active)                                                 \
    WEFT_TRACY_TRANSIENT_(zone, name, 0, depth, active)
#define ZoneTransientNC(zone, name, rgb, active)                                                   \
    WEFT_TRACY_TRANSIENT_(zone, name, rgb, TRACY_CALLSTACK, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)

#define ZoneTextV(zone, text, size) WEFT_TRACY_((zone).Text(text, size))
#define ZoneNameV(zone, text, size) WEFT_TRACY_((zone).Name(text, size))
#define ZoneTextVF(zone, ...) WEFT_TRACY_IF_((zone).IsActive(), weft_zone_text(__VA_ARGS__))
#define ZoneNameVF(zone, ...) WEFT_TRACY_IF_((zone).IsActive(), weft_zone_name(__VA_ARGS__))
#define ZoneColorV(zone, rgb) WEFT_TRACY_((zone).Color(rgb))
#define ZoneValueV(zone, value) WEFT_TRACY_((zone).Value(static_cast<uint64_t>(value)))
#define ZoneIsActiveV(zone) WEFT_TRACY_OR_((zone).IsActive(), false)
#define ZoneText(text, size) ZoneTextV(WEFT_TRACY_SCOPED_, text, size)
#define ZoneName(text, size) ZoneNameV(WEFT_TRACY_SCOPED_, text, size)
#define ZoneTextF(...) ZoneTextVF(WEFT_TRACY_SCOPED_, __VA_ARGS__)
#define ZoneNameF(...) ZoneNameVF(WEFT_TRACY_SCOPED_, __VA_ARGS__)
#define ZoneColor(rgb) ZoneColorV(WEFT_TRACY_SCOPED_, rgb)
#define ZoneValue(value) ZoneValueV(WEFT_TRACY_SCOPED_, value)
#define ZoneIsActive ZoneIsActiveV(WEFT_TRACY_SCOPED_)

#define FrameMarkNamed(name) WEFT_TRACY_CALL_(___tracy_emit_frame_mark(name))
#define FrameMark FrameMarkNamed(nullptr)
#define FrameMarkStart(name) WEFT_TRACY_CALL_(___tracy_emit_frame_mark_start(name))
#define FrameMarkEnd(name) WEFT_TRACY_CALL_(___tracy_emit_frame_mark_end(name))
#define FrameImage(image, width, height, offset, flip)                                             \
    WEFT_TRACY_IMAGE_(image, width, height, offset, static_cast<bool>(flip))

#define TracySectionEnterCategory(category, ...)                                                   \
    WEFT_TRACY_OR_((WEFT_IS_ACTIVE_ ? weft_tracy_section_enter(category, __VA_ARGS__) : 0U), 0)
#define TracySectionEnter(...) TracySectionEnterCategory(0, __VA_ARGS__)
#define TracySectionLeave(id) WEFT_TRACY_CALL_(weft_tracy_section_leave(id))
#define TracySectionSetup(category, ...)                                                           \
    WEFT_TRACY_(weft_tracy_section_setup(category, __VA_ARGS__))

#define TracyPlot(name, value) WEFT_TRACY_PLOT_(name, value)

#define TracyMessageS(text, size, depth) WEFT_TRACY_MESSAGE_(text, size, depth)
#define TracyMessageLS(text, depth) TracyMessageS(text, SIZE_MAX, depth)
#define TracyMessageCS(text, size, rgb, depth)                                                     \
    TracyMessageS(text, size, (WEFT_TRACY_USE_(rgb), depth))
#define TracyMessageLCS(text, rgb, depth) TracyMessageCS(text, SIZE_MAX, rgb, depth)
#define TracyMessage(text, size) TracyMessageS(text, size, TRACY_CALLSTACK)
#define TracyMessageL(text) TracyMessageLS(text, TRACY_CALLSTACK)
#define TracyMessageC(text, size, rgb) TracyMessageCS(text, size, rgb, TRACY_CALLSTACK)
#define TracyMessageLC(text, rgb) TracyMessageLCS(text, rgb, TRACY_CALLSTACK)
#define TracyLogString(severity, rgb, depth, ...)                                                  \
    WEFT_TRACY_CALL_(::tracy::weft_log(static_cast<int8_t>(severity), static_cast<int32_t>(rgb),   \
                                       depth, __VA_ARGS__))
#define TracyAppInfo(text, size) WEFT_TRACY_CALL_(___tracy_emit_message_appinfo(text, size))

// An allocation always has its stack.
#define TracyAllocN(block, size, pool) WEFT_TRACY_ALLOC_(block, size, pool)
#define TracyFreeN(block, pool) WEFT_TRACY_FREE_(block, pool)
#define TracyAlloc(block, size) TracyAllocN(block, size, nullptr)
#define TracyFree(block) TracyFreeN(block, nullptr)
#define TracyAllocNS(block, size, depth, pool)                                                     \
    TracyAllocN(block, size, (WEFT_TRACY_USE_(depth), pool))
#define TracyFreeNS(block, depth, pool) TracyFreeN(block, (WEFT_TRACY_USE_(depth), pool))
#define TracyAllocS(block, size, depth) TracyAllocNS(block, size, depth, nullptr)
#define TracyFreeS(block, depth) TracyFreeNS(block, depth, nullptr)
#define TracyMemoryDiscard(pool) WEFT_TRACY_CALL_(___tracy_emit_memory_discard(pool, 0))
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard((WEFT_TRACY_USE_(depth), pool))
#define TracySecureAlloc TracyAlloc
#define TracySecureFree TracyFree
#define TracySecureAllocN TracyAllocN
#define TracySecureFreeN TracyFreeN
#define TracySecureAllocS TracyAllocS
#define TracySecureFreeS TracyFreeS
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscard TracyMemoryDiscard
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and declarations
#define LockableBase(type) WEFT_TRACY_OR_(::tracy::Lockable<type>, type)
#define SharedLockableBase(type) WEFT_TRACY_OR_(::tracy::SharedLockable<type>, type)
#define TracyLockableN(type, lock, name) LockableBase(type) lock WEFT_TRACY_({name})
#define TracySharedLockableN(type, lock, name) SharedLockableBase(type) lock WEFT_TRACY_({name})
// NOLINTEND(bugprone-macro-parentheses)
#define TracyLockable(type, lock) TracyLockableN(type, lock, #type " " #lock)
#define TracySharedLockable(type, lock) TracySharedLockableN(type, lock, #type " " #lock)
#define LockableName(lock, name, size) WEFT_TRACY_((lock).CustomName(name, size))
#define LockMark(lock) WEFT_TRACY_USE_(lock)

#define TracyFiberEnter(name) WEFT_TRACY_CALL_(___tracy_fiber_enter(name))
#define TracyFiberEnterHint(name, hint) TracyFiberEnter((WEFT_TRACY_USE_(hint), name))
#define TracyFiberLeave WEFT_TRACY_CALL_(weft_fiber_leave())
#define TracyIsConnected WEFT_TRACY_OR_(WEFT_IS_ACTIVE_, false)
#define TracyIsStarted WEFT_TRACY_OR_(true, false)

// These have no counterpart.
#define WEFT_TRACY_NOTHING_(...) WEFT_TRACY_IGNORE_(::tracy::weft_ignore(__VA_ARGS__))
#define TracyNoop WEFT_TRACY_NOTHING_()
#define TracyPlotConfig(...) WEFT_TRACY_NOTHING_(__VA_ARGS__)
#define TracySetProgramName(...) WEFT_TRACY_NOTHING_(__VA_ARGS__)
#define TracyParameterRegister(...) WEFT_TRACY_NOTHING_(__VA_ARGS__)
#define TracyParameterSetup(...) WEFT_TRACY_NOTHING_(__VA_ARGS__)
#define TracyParamTypeInt 0
#define TracyParamTypeBool 1
#define TracyParamTypeTrigger 2
#define TracySourceCallbackRegister(...) WEFT_TRACY_NOTHING_(__VA_ARGS__)

#endif
