# The tool's libraries, built from their sources and linked in: for Windows, for which Debian has
# none, and for the tarball, which may need none. Each has only the parts that weft uses.
include(${CMAKE_CURRENT_LIST_DIR}/Sources.cmake)

# weft_source_library(NAME FOLDER FILES PATTERN... [WITHOUT REGEX] [HEADERS FOLDER...] [FLAGS ...])
function(weft_source_library name folder)
    cmake_parse_arguments(PARSE_ARGV 2 given "" WITHOUT "FILES;HEADERS;FLAGS")
    list(TRANSFORM given_FILES PREPEND ${folder}/ REGEX "^[^/]")
    file(GLOB parts ${given_FILES})
    if(given_WITHOUT)
        list(FILTER parts EXCLUDE REGEX "(${given_WITHOUT})[^/]*$")
    endif()
    add_library(weft_${name} STATIC ${parts})
    target_compile_options(weft_${name} PRIVATE -O2 -g0 -w -D_GNU_SOURCE -ffunction-sections
        ${given_FLAGS})
    target_include_directories(weft_${name} SYSTEM PUBLIC ${given_HEADERS})
    set_property(GLOBAL APPEND PROPERTY weft_library_folders ${folder})
endfunction()

# Copies headers to where `#include <FOLDER/NAME>` finds them.
function(weft_copy_headers library folder)
    file(GLOB headers ${ARGN})
    file(COPY ${headers} DESTINATION ${weft_library_headers}/${library}/${folder})
endfunction()

set(from ${WEFT_SOURCES})
set(to ${weft_library_headers})
foreach(folder ${WEFT_ZSTD_SOURCE} ${WEFT_SQLITE_SOURCE} ${WEFT_PCRE_SOURCE} ${from}/elfutils)
    if(NOT EXISTS ${folder})
        message(FATAL_ERROR "${folder} is missing: run scripts/fetch-sources all")
    endif()
endforeach()

weft_copy_xxhash()
add_library(weft_xxhash INTERFACE)
target_include_directories(weft_xxhash SYSTEM INTERFACE ${to}/xxhash)
target_compile_definitions(weft_xxhash INTERFACE XXH_INLINE_ALL)

weft_source_library(sqlite ${WEFT_SQLITE_SOURCE} FILES sqlite3.c HEADERS ${WEFT_SQLITE_SOURCE}
    FLAGS -O1 -DSQLITE_ENABLE_MATH_FUNCTIONS -DSQLITE_SOUNDEX -DSQLITE_OMIT_LOAD_EXTENSION
          -DSQLITE_OMIT_WAL -DSQLITE_OMIT_SHARED_CACHE -DSQLITE_OMIT_DEPRECATED)

weft_source_library(zstd ${WEFT_ZSTD_SOURCE} FILES lib/common/*.c lib/*compress/*.c
    HEADERS ${WEFT_ZSTD_SOURCE}/lib FLAGS -DZSTD_DISABLE_ASM)

weft_source_library(zlib ${from}/zlib FILES *.c HEADERS ${from}/zlib FLAGS -DHAVE_UNISTD_H)

weft_prepare_pcre()
weft_source_library(pcre ${WEFT_PCRE_SOURCE} FILES ${pcre_parts} HEADERS ${pcre_includes}
    FLAGS ${pcre_flags})
target_compile_definitions(weft_pcre INTERFACE PCRE2_STATIC)

weft_copy_headers(yajl yajl ${from}/yajl/src/api/*.h)
weft_source_library(yajl ${from}/yajl FILES src/*.c WITHOUT "version|tree|gen" HEADERS ${to}/yajl)

weft_source_library(civetweb ${from}/civetweb FILES src/civetweb.c HEADERS ${from}/civetweb/include
    FLAGS -DNO_SSL -DNO_CGI -DNO_FILES -DNO_CACHING)
target_compile_definitions(weft_civetweb PUBLIC CIVETWEB_API=)
target_link_libraries(weft_civetweb PUBLIC ${WEFT_SOCKET_LIBRARIES})

weft_source_library(capstone ${from}/capstone FILES *.c arch/X86/*.c arch/AArch64/*.c
    HEADERS ${from}/capstone/include ${from}/capstone/include/capstone
    FLAGS -O1 -DCAPSTONE_HAS_X86 -DCAPSTONE_HAS_ARM64 -DCAPSTONE_HAS_AARCH64 -DCAPSTONE_USE_SYS_DYN_MEM)

set(names cp-demangle cplus-dem d-demangle rust-demangle safe-ctype xexit xmalloc xstrdup)
list(TRANSFORM names REPLACE ".+" "libiberty/\\0.c")
weft_copy_headers(iberty . ${from}/libiberty/include/demangle.h ${from}/libiberty/include/libiberty.h
    ${from}/libiberty/include/ansidecl.h)
weft_source_library(iberty ${from}/libiberty FILES ${names} HEADERS ${to}/iberty
    FLAGS -I${from}/libiberty/include -DHAVE_STDLIB_H -DHAVE_STRING_H -DHAVE_LIMITS_H
          -DHAVE_DECL_BASENAME=1)

set(lzma ${from}/xz/src/liblzma)
set(folders . ../common common check lz rangecoder lzma simple delta)
list(TRANSFORM folders PREPEND -I${lzma}/)
weft_source_library(lzma ${from}/xz HEADERS ${lzma}/api
    FILES ${lzma}/common/block_*.c ${lzma}/common/common.c ${lzma}/common/filter_*.c
          ${lzma}/common/index_hash.c ${lzma}/common/stream_*.c ${lzma}/common/vli_*.c
          ${lzma}/check/*.c ${lzma}/lz/lz_decoder.c ${lzma}/lzma/*_decoder.c
    WITHOUT "encoder|_mt|_buffer|_fast|_table|_clmul"
    FLAGS ${folders} -DHAVE_STDBOOL_H -DHAVE_STDINT_H -DHAVE_INTTYPES_H -DHAVE_SMALL
          -DHAVE_FUNC_ATTRIBUTE_CONSTRUCTOR -DHAVE_DECODERS -DHAVE_DECODER_LZMA1 -DHAVE_DECODER_LZMA2
          -DHAVE_CHECK_CRC32 -DHAVE_CHECK_CRC64 -DHAVE_CHECK_SHA256)
target_compile_definitions(weft_lzma PUBLIC LZMA_API_STATIC)

set(elfutils ${from}/elfutils)
set(folders lib libelf libdw libdwelf libdwfl libebl)
list(TRANSFORM folders PREPEND -I${elfutils}/)
weft_copy_headers(elfutils . ${elfutils}/libelf/elf.h ${elfutils}/libelf/libelf.h
    ${elfutils}/libelf/gelf.h ${elfutils}/libdw/dwarf.h)
weft_copy_headers(elfutils elfutils ${elfutils}/libdw/libdw.h ${elfutils}/libdwelf/libdwelf.h)
set(LIBDEBUGINFOD_SONAME libdebuginfod.so.1)
configure_file(${elfutils}/debuginfod/debuginfod.h.in ${to}/elfutils/elfutils/debuginfod.h @ONLY)
set(adapters ${CMAKE_CURRENT_LIST_DIR}/elfutils)
weft_source_library(elfutils ${elfutils} HEADERS ${to}/elfutils
    FILES libelf/*.c libdw/*.c libdwelf/dwelf_*_gnu_*.c lib/next_prime.c lib/eu-search.c
          ${adapters}/left_out.c ${adapters}/${WEFT_OS}/*.c
    WITHOUT "/elf_update|updatefile|updatenull|nlist|getmacros|dwarf_macro|getpubnames|checksum"
    FLAGS -DHAVE_CONFIG_H -I${adapters} -I${adapters}/${WEFT_OS} ${folders})
target_link_libraries(weft_elfutils PRIVATE weft_zlib)
if(WIN32)
    target_compile_definitions(weft_elfutils PUBLIC uid_t=unsigned gid_t=unsigned)
endif()

if(WEFT_OS STREQUAL linux)
    weft_copy_headers(bpf bpf ${from}/libbpf/src/*.h)
    # With the kernel's headers that it brings, which are newer than the oldest system's.
    weft_source_library(bpf ${from}/libbpf FILES src/*.c WITHOUT "linker"
        HEADERS ${to}/bpf ${from}/libbpf/include/uapi
        FLAGS -O1 -I${from}/libbpf/include -D_LARGEFILE64_SOURCE)
    target_link_libraries(weft_bpf PRIVATE weft_elfutils weft_zlib)
endif()

get_property(folders GLOBAL PROPERTY weft_library_folders)
foreach(folder IN LISTS folders)
    get_filename_component(name ${folder} NAME)
    install(FILES ${folder}/debian/copyright DESTINATION share/doc/weft/licences RENAME ${name} OPTIONAL)
endforeach()
