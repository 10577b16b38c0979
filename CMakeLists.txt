cmake_minimum_required(VERSION 3.16)
project(weft VERSION 0.1.0 DESCRIPTION "A tracing profiler for native programs" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" weft_is_top_level)
option(WEFT_TOOL "Build the weft command, not only the runtime" ${weft_is_top_level})
option(WEFT_TESTS "Build the unit tests (needs cmocka)" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build the tool with ASan and UBSan, and the runtime with UBSan traps" OFF)

if(weft_is_top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(cmake/Targets.cmake)

# Each layer may use only those before it.
set(weft_layers os unwind runtime)
if(WEFT_TOOL)
    enable_language(ASM)
    include(cmake/Dependencies.cmake)
    include(cmake/GlRegistry.cmake)
    list(APPEND weft_layers hooks base trace symbols linking record analysis convert sql server cli)
endif()
foreach(layer IN LISTS weft_layers)
    add_subdirectory(src/${layer})
endforeach()
include(cmake/Install.cmake)

if(weft_is_top_level)
    add_subdirectory(examples)
endif()
if(WEFT_TESTS)
    add_subdirectory(tests/unit)
endif()
