# The tool's libraries. Debian has no MinGW build of them, so zstd is built from the source that
# `make windows` fetches, and xxHash is used as a header.
enable_language(RC)
set(WEFT_ZSTD_SOURCE ${PROJECT_SOURCE_DIR}/build/sources/zstd CACHE PATH "A release of zstd")
if(NOT EXISTS ${WEFT_ZSTD_SOURCE}/lib/zstd.h)
    message(FATAL_ERROR "${WEFT_ZSTD_SOURCE} holds no zstd: run make windows, or set WEFT_ZSTD_SOURCE")
endif()
file(GLOB zstd_parts ${WEFT_ZSTD_SOURCE}/lib/common/*.c ${WEFT_ZSTD_SOURCE}/lib/*compress/*.c)
add_library(weft_zstd STATIC ${zstd_parts})
target_compile_options(weft_zstd PRIVATE -O2 -g0 -DZSTD_DISABLE_ASM)
target_include_directories(weft_zstd SYSTEM PUBLIC ${WEFT_ZSTD_SOURCE}/lib)

# Copied, since the other headers of its folder are Linux's.
find_file(WEFT_XXHASH_HEADER xxhash.h PATHS /usr/include /usr/local/include)
if(NOT WEFT_XXHASH_HEADER)
    message(FATAL_ERROR "xxhash.h is missing: install libxxhash-dev")
endif()
configure_file(${WEFT_XXHASH_HEADER} xxhash/xxhash.h COPYONLY)
add_library(weft_xxhash INTERFACE)
target_include_directories(weft_xxhash SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/xxhash)
target_compile_definitions(weft_xxhash INTERFACE XXH_INLINE_ALL)
