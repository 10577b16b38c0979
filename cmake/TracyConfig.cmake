# With Tracy_DIR set to this folder, find_package(Tracy) gives weft's stand-in.
set(WEFT_TRACY_TARGET ON)
include(${CMAKE_CURRENT_LIST_DIR}/../weft-config.cmake)
