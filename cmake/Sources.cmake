# Where the libraries' sources are, and the parts of them that more than one build takes.
include_guard()
set(WEFT_SOURCES ${PROJECT_SOURCE_DIR}/build/sources CACHE PATH "What scripts/fetch-sources fills")
set(WEFT_ZSTD_SOURCE ${WEFT_SOURCES}/zstd CACHE PATH "A release of zstd")
set(WEFT_SQLITE_SOURCE ${WEFT_SOURCES}/sqlite CACHE PATH "A folder with SQLite's amalgamation")
set(WEFT_PCRE_SOURCE ${WEFT_SOURCES}/pcre2 CACHE PATH "A release of PCRE2")
set(weft_library_headers ${PROJECT_BINARY_DIR}/libraries)

# Copied, since the other headers of its folder are for this machine's libc.
function(weft_copy_xxhash)
    find_file(WEFT_XXHASH_HEADER xxhash.h PATHS /usr/include /usr/local/include NO_CMAKE_FIND_ROOT_PATH)
    if(NOT WEFT_XXHASH_HEADER)
        message(FATAL_ERROR "xxhash.h is missing: install libxxhash-dev")
    endif()
    configure_file(${WEFT_XXHASH_HEADER} ${weft_library_headers}/xxhash/xxhash.h COPYONLY)
endfunction()

# Sets `pcre_parts`, `pcre_includes` and `pcre_flags`.
function(weft_prepare_pcre)
    set(from ${WEFT_PCRE_SOURCE}/src)
    set(to ${weft_library_headers}/pcre)
    configure_file(${from}/pcre2.h.generic ${to}/pcre2.h COPYONLY)
    configure_file(${from}/config.h.generic ${to}/private/config.h COPYONLY)
    configure_file(${from}/pcre2_chartables.c.dist ${to}/pcre2_chartables.c COPYONLY)
    file(GLOB parts ${from}/pcre2_*.c)
    list(FILTER parts EXCLUDE REGEX
        "(chartables|convert|dfa_match|dftables|fuzzsupport|jit_|printint|serialize|substitute|ucptables)[^/]*$")
    set(pcre_parts ${parts} ${to}/pcre2_chartables.c PARENT_SCOPE)
    set(pcre_includes ${to} PARENT_SCOPE)
    set(pcre_flags -I${to}/private -I${from} -DHAVE_CONFIG_H -DHAVE_MEMMOVE -DSUPPORT_UNICODE
        -DPCRE2_CODE_UNIT_WIDTH=8 -DPCRE2_STATIC PARENT_SCOPE)
endfunction()
