// The release of Tracy whose names these headers follow.
#ifndef WEFT_TRACY_VERSION_HPP
#define WEFT_TRACY_VERSION_HPP

namespace tracy {
namespace Version {
constexpr int Major = 0, Minor = 14, Patch = 0;
} // namespace Version
} // namespace tracy

#endif
