# The DLLs that the recorder puts into a program. Each has the core and the hooks.
set(strings ${CMAKE_CURRENT_BINARY_DIR}/libstrings.a)
add_custom_command(OUTPUT ${strings} DEPENDS strings.def
    COMMAND ${CMAKE_DLLTOOL} -d ${CMAKE_CURRENT_SOURCE_DIR}/strings.def -l ${strings})

add_library(weft_hook_parts OBJECT
    call_path.c children.c entry.c given_texts.c gl_functions.c heap.c imports.c library_calls.c
    loaded.c locks.c virtual_memory.c ../services.c ${shared_heap_parts} ${shared_calls_parts}
    ${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH}/windows_trampolines.S)
weft_in_program_settings(weft_hook_parts)
set(CMAKE_C_STANDARD_LIBRARIES "-lgcc -lkernel32")

function(weft_hooks_library name source core)
    add_library(weft_${name} MODULE ${source} ${strings})
    weft_in_program_settings(weft_${name})
    set_target_properties(weft_${name} PROPERTIES
        OUTPUT_NAME weft-${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
    target_link_options(weft_${name} PRIVATE -nostdlib -Wl,--entry=weft_hooks_main)
    target_link_libraries(weft_${name} PRIVATE
        weft_hook_parts weft_core ${core} weft_os weft_os_in_program weft_unwind weft_inject ${strings})
    install(TARGETS weft_${name} LIBRARY DESTINATION lib/weft)
endfunction()

weft_hooks_library(hooks launched.c weft_preloaded)
weft_hooks_library(attach attached.c weft_attached)
