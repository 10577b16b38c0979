# Each fuzz_NAME.c is one program. With WEFT_FUZZ it is a fuzzer, and otherwise it replays files.

# The unwinder again, since the copy for the inside of programs cannot have AddressSanitizer.
get_target_property(unwinder weft_unwind SOURCES)
list(TRANSFORM unwinder PREPEND ${PROJECT_SOURCE_DIR}/src/common/unwind/ REGEX "^[^/]")
weft_tool_library(weft_fuzzing asking.c support.c ${unwinder})
target_link_libraries(weft_fuzzing PUBLIC weft_commands PRIVATE weft_yajl)
target_compile_definitions(weft_fuzzing PUBLIC
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}/tests/programs")
if(WEFT_FUZZ)
    target_link_options(weft_fuzzing INTERFACE -fsanitize=fuzzer)
else()
    target_sources(weft_fuzzing PRIVATE replay.c)
endif()

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    weft_tool_settings(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    target_link_libraries(${name} PRIVATE weft_fuzzing)
endforeach()
target_sources(fuzz_trace PRIVATE trace_mutator.c)
