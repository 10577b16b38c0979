# The one DLL that the recorder puts into a program: the core and all hooks.
set(strings ${CMAKE_CURRENT_BINARY_DIR}/libstrings.a)
add_custom_command(OUTPUT ${strings} DEPENDS strings.def
    COMMAND ${CMAKE_DLLTOOL} -d ${CMAKE_CURRENT_SOURCE_DIR}/strings.def -l ${strings})

add_library(weft_hooks MODULE
    children.c given_texts.c gl_functions.c heap.c imports.c loaded.c call_path.c start.c
    ../services.c ${shared_heap_parts} ${shared_calls_parts} ${strings}
    ${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH}/windows_trampolines.S)
weft_in_program_settings(weft_hooks)
set_target_properties(weft_hooks PROPERTIES
    OUTPUT_NAME weft-hooks LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
set(CMAKE_C_STANDARD_LIBRARIES "-lgcc -lkernel32")
target_link_options(weft_hooks PRIVATE -nostdlib -Wl,--entry=weft_hooks_main)
target_link_libraries(weft_hooks PRIVATE
    weft_core weft_preloaded weft_os weft_os_in_program weft_unwind weft_inject ${strings})
install(TARGETS weft_hooks LIBRARY DESTINATION lib/weft)
