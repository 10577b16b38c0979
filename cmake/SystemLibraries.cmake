# The tool's libraries as the distribution has them. scripts/packages.txt names the packages.
find_package(PkgConfig REQUIRED)

function(weft_system_library name)
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${ARGN})
    add_library(weft_${name} INTERFACE)
    target_link_libraries(weft_${name} INTERFACE PkgConfig::${name})
endfunction()

# For those that pkg-config does not know.
function(weft_unlisted_library name header package)
    find_library(WEFT_${name}_LIBRARY ${name})
    find_path(WEFT_${name}_INCLUDE ${header} PATH_SUFFIXES lib${name})
    if(NOT WEFT_${name}_LIBRARY OR NOT WEFT_${name}_INCLUDE)
        message(FATAL_ERROR "lib${name} is missing: install ${package}")
    endif()
    add_library(weft_${name} INTERFACE)
    target_include_directories(weft_${name} SYSTEM INTERFACE ${WEFT_${name}_INCLUDE})
    target_link_libraries(weft_${name} INTERFACE ${WEFT_${name}_LIBRARY})
endfunction()

weft_system_library(zstd libzstd>=1.4)
weft_system_library(xxhash libxxhash>=0.8)
weft_system_library(elfutils libdw libelf)
weft_system_library(lzma liblzma)
weft_system_library(capstone capstone>=4)
weft_system_library(bpf libbpf>=0.7)
weft_system_library(sqlite sqlite3)
weft_system_library(pcre libpcre2-8>=10.34)
weft_system_library(zlib zlib)
weft_system_library(yajl yajl>=2)
weft_unlisted_library(iberty demangle.h libiberty-dev)
weft_unlisted_library(civetweb civetweb.h libcivetweb-dev)
pkg_check_modules(debuginfod REQUIRED libdebuginfod) # its header: it is loaded when needed
