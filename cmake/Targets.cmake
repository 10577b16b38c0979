# How the two kinds of code are compiled: the tool's, and what runs inside the profiled program.
# Each sees the headers of its own folder and of src/common, and not the other's.

string(TOLOWER "${CMAKE_SYSTEM_NAME}" WEFT_OS)
string(REPLACE AMD64 x86_64 WEFT_ARCH "${CMAKE_SYSTEM_PROCESSOR}")
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/src/common/os/${WEFT_OS} OR
   NOT EXISTS ${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH})
    message(FATAL_ERROR "weft has no port for ${WEFT_OS} on ${WEFT_ARCH}")
endif()

# The build tree has the layout of an installation, so that the tool finds its parts in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(${PROJECT_SOURCE_DIR}/src/common/os/${WEFT_OS}/settings.cmake)

function(weft_common_settings target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS ON)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE WEFT_VERSION="${PROJECT_VERSION}")
    target_include_directories(${target} PRIVATE
        ${PROJECT_SOURCE_DIR}/src/common ${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH}
        ${PROJECT_SOURCE_DIR}/src/common/os/${WEFT_OS} ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef
        $<$<BOOL:${WEFT_WERROR}>:-Werror>)
endfunction()

function(weft_tool_settings target)
    weft_common_settings(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/tool)
    target_compile_options(${target} PRIVATE ${WEFT_TOOL_FLAGS})
    if(WEFT_SANITIZE)
        set(flags -fsanitize=address,undefined -fno-sanitize-recover=all
            $<$<BOOL:${WEFT_FUZZ}>:-fsanitize=fuzzer-no-link>)
    elseif(WEFT_SANITIZE_THREADS)
        # -O1 compiles soonest. GCC warns that it ignores fences: ours pair with the program's.
        set(flags -fsanitize=thread -O1 -g1 $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
    endif()
    if(WEFT_SANITIZE OR WEFT_SANITIZE_THREADS)
        target_compile_definitions(${target} PRIVATE WEFT_INVARIANTS_REPORT)
        target_compile_options(${target} PRIVATE ${flags})
        target_link_options(${target} PRIVATE ${flags})
    endif()
endfunction()

function(weft_tool_library target)
    add_library(${target} STATIC ${ARGN})
    weft_tool_settings(${target})
endfunction()

# Code for the inside of the program may need nothing but libc, not even a sanitizer's library.
function(weft_in_program_settings target)
    weft_common_settings(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/inprocess)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_compile_options(${target} PRIVATE
        -O2 -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE
        ${WEFT_IN_PROGRAM_FLAGS}
        -fno-lto -fno-function-sections $<$<C_COMPILER_ID:GNU>:-fno-reorder-functions>)
    if(WEFT_SANITIZE OR WEFT_SANITIZE_THREADS)
        target_compile_definitions(${target} PRIVATE WEFT_INVARIANTS_TRAP)
    endif()
    if(WEFT_SANITIZE)
        target_compile_options(${target} PRIVATE
            -fsanitize=undefined -fsanitize-undefined-trap-on-error)
    endif()
endfunction()

function(weft_in_program_library target)
    target_link_options(${target} PRIVATE ${WEFT_IN_PROGRAM_LINK_FLAGS})
endfunction()
