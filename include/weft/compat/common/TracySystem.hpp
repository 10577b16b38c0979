// Tracy's functions for naming threads, recorded by weft.
#ifndef WEFT_TRACY_SYSTEM_HPP
#define WEFT_TRACY_SYSTEM_HPP

#include "weft_tracy.h"

namespace tracy {

inline void SetThreadName(__attribute__((unused)) const char *name) {
    WEFT_TRACY_CALL_(weft_thread_name(name));
}

inline void SetThreadNameWithHint(const char *name, int32_t) {
    SetThreadName(name);
}

} // namespace tracy

#endif
