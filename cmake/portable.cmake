# A toolchain file for the tarball. WEFT_PROCESSOR names the processor, and CMAKE_SYSROOT, if it is
# set, the glibc and the kernel's headers of the oldest system.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WEFT_PROCESSOR)
set(processor ${WEFT_PROCESSOR})
cmake_host_system_information(RESULT own_processor QUERY OS_PLATFORM)
if(NOT processor STREQUAL own_processor)
    set(CMAKE_SYSTEM_NAME Linux)
    set(CMAKE_SYSTEM_PROCESSOR ${processor})
endif()
set(CMAKE_C_COMPILER ${processor}-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${processor}-linux-gnu-g++)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--gc-sections)
set(WEFT_SOURCE_LIBRARIES ON CACHE BOOL "")

if(CMAKE_SYSROOT)
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
    # A cross compiler looks among its own, newer files ahead of any sysroot.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include OUTPUT_VARIABLE builtin
        OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(CMAKE_C_FLAGS_INIT "-nostdinc -isystem ${builtin} -isystem ${CMAKE_SYSROOT}/usr/include \
-B${CMAKE_SYSROOT}/usr/lib64 -L${CMAKE_SYSROOT}/usr/lib64")
    string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT ,-rpath-link=${CMAKE_SYSROOT}/lib64)
endif()
