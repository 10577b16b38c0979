// The classes behind Tracy's macros for C++. Programs also use them in macros of their own.
#ifndef WEFT_TRACY_CLASSES_HPP
#define WEFT_TRACY_CLASSES_HPP

#include "../../../weft.hpp"
#include "weft_tracy.h"

#include <atomic>
#include <cassert>
#include <cstring>

namespace tracy {

using SourceLocationData = ___tracy_source_location_data;
enum class PlotFormatType : uint8_t { Number, Memory, Percentage, Watt };
enum class MessageSeverity : uint8_t { Trace, Debug, Info, Warning, Error, Fatal, COUNT };

inline void StartupProfiler() {}
inline void ShutdownProfiler() {}
inline bool IsProfilerStarted() {
    return true;
}

template <class... Arguments> void weft_ignore(const Arguments &...) {}

#ifdef WEFT_LACKS_ATTRIBUTES_
__forceinline void weft_log(int8_t severity, int32_t rgb, int32_t depth, size_t size,
                            const char *text) {
    ___tracy_emit_logString(severity, rgb, depth, size, text);
}
__forceinline void weft_log(int8_t severity, int32_t rgb, int32_t depth, const char *text) {
    ___tracy_emit_logStringL(severity, rgb, depth, text);
}
#else
// Other names for the C functions, since a wrapper would show in the message's stack.
WEFT_TRACY_API_ void weft_log(int8_t severity, int32_t rgb, int32_t depth, size_t size,
                              const char *text) __asm__("___tracy_emit_logString");
WEFT_TRACY_API_ void weft_log(int8_t severity, int32_t rgb, int32_t depth,
                              const char *text) __asm__("___tracy_emit_logStringL");
#endif

class ScopedZone {
  public:
    WEFT_METHOD_ ScopedZone(weft_site &site, bool is_wanted) noexcept
        : zone_{0, is_wanted && WEFT_IS_ACTIVE_} {
        if (zone_.active)
            weft_begin(&site);
    }
    WEFT_METHOD_ ScopedZone(weft_site &site, const char *name) noexcept
        : zone_{0, name != nullptr} {
        if (zone_.active)
            weft_begin_named(&site, name);
    }
    WEFT_METHOD_ explicit ScopedZone(const SourceLocationData *place,
                                     bool is_wanted = true) noexcept
        : ScopedZone(place, 0, is_wanted) {}
    WEFT_METHOD_ ScopedZone(const SourceLocationData *place, int32_t depth,
                            bool is_wanted = true) noexcept
        : zone_(is_wanted && WEFT_IS_ACTIVE_ ? ___tracy_emit_zone_begin_callstack(place, depth, 1)
                                             : TracyCZoneCtx{0, 0}) {}
    WEFT_METHOD_ ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                            size_t function_size, const char *name, size_t name_size, uint32_t rgb,
                            int32_t depth = 0, bool is_wanted = true) noexcept
        : zone_{0, 0} {
        if (is_wanted && WEFT_IS_ACTIVE_)
            zone_ = ___tracy_emit_zone_begin_alloc_callstack(
                ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, name,
                                           name_size, rgb),
                depth, 1);
    }
    WEFT_METHOD_ ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                            size_t function_size, const char *name, size_t name_size, int32_t depth,
                            bool is_wanted = true) noexcept
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0U, depth,
                     is_wanted) {}
    WEFT_METHOD_ ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                            size_t function_size, const char *name, size_t name_size,
                            bool is_wanted = true) noexcept
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0U, 0,
                     is_wanted) {}
    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;
    WEFT_METHOD_ ~ScopedZone() {
        if (zone_.active)
            weft_end();
    }

    WEFT_METHOD_ bool IsActive() const noexcept {
        return zone_.active != 0;
    }
    WEFT_METHOD_ void Text(const char *text, size_t size) const noexcept {
        if (zone_.active)
            ___tracy_emit_zone_text(zone_, text, size);
    }
    WEFT_METHOD_ void Name(const char *text, size_t size) const noexcept {
        if (zone_.active)
            ___tracy_emit_zone_name(zone_, text, size);
    }
#ifndef WEFT_LACKS_ATTRIBUTES_
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-security"
#endif
    template <class... Values>
    WEFT_METHOD_ void TextFmt(const char *format, Values... values) const noexcept {
        if (zone_.active)
            weft_zone_text(format, values...);
    }
    template <class... Values>
    WEFT_METHOD_ void NameFmt(const char *format, Values... values) const noexcept {
        if (zone_.active)
            weft_zone_name(format, values...);
    }
#ifndef WEFT_LACKS_ATTRIBUTES_
#pragma GCC diagnostic pop
#endif
    WEFT_METHOD_ void Color(uint32_t rgb) const noexcept {
        if (zone_.active)
            weft_zone_color(rgb);
    }
    WEFT_METHOD_ void Value(uint64_t value) const noexcept {
        if (zone_.active)
            weft_zone_value(static_cast<int64_t>(value));
    }

  private:
    TracyCZoneCtx zone_;
};

template <class Base> class weft_renamable : public Base {
  public:
    constexpr explicit weft_renamable(const char *name) : Base(name) {}
    explicit weft_renamable(const SourceLocationData *place)
        : Base(place->name ? place->name : place->function) {}

    void Mark(const SourceLocationData *) const {}
    // Not while another thread uses the lock.
    void CustomName(const char *name, size_t size) {
        size = size < sizeof name_ ? size : sizeof name_ - 1;
        std::memcpy(name_, name, size);
        name_[size] = '\0';
        this->site_ = {0, name_, "", "", 0, 0};
    }

  private:
    char name_[64] = {};
};

template <class Mutex> class Lockable : public weft_renamable<weft::lockable<Mutex>> {
    using weft_renamable<weft::lockable<Mutex>>::weft_renamable;
};

template <class Mutex> class SharedLockable : public weft_renamable<weft::shared_lockable<Mutex>> {
    using weft_renamable<weft::shared_lockable<Mutex>>::weft_renamable;
};

} // namespace tracy

#endif
