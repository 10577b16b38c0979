# Each test_NAME.c is one cmocka program. tests/e2e/test_unit.py runs them. The other programs
# let an end-to-end test reach code that no command reaches on this system.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

set(layers weft_sql weft_analysis weft_record weft_symbols weft_unwind weft_trace weft_base)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    weft_tool_settings(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
    target_link_libraries(${name} PRIVATE PkgConfig::cmocka ${layers})
endforeach()

# The runtime's library hides all names but its API.
file(GLOB format_sources ${PROJECT_SOURCE_DIR}/src/inprocess/runtime/format/*.c)
target_sources(test_format PRIVATE ${format_sources} ${PROJECT_SOURCE_DIR}/src/inprocess/runtime/scratch.c)
target_include_directories(test_format PRIVATE ${PROJECT_SOURCE_DIR}/src/inprocess)
