# The libraries that the recorder preloads. It names them as lib/weft/$PLATFORM/NAME, which the
# loader expands, so that a 32-bit child finds an empty library instead of printing an error.
include(${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH}/platforms.cmake)
include(versions.cmake)
set(folder ${PROJECT_BINARY_DIR}/lib/weft)

function(weft_preload_library name)
    set(target weft_preload_${name})
    set(file libweft-${name}.so)
    add_library(${target} SHARED ${ARGN})
    weft_in_program_settings(${target})
    weft_in_program_library(${target})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME weft-${name} SKIP_BUILD_RPATH ON LIBRARY_OUTPUT_DIRECTORY ${folder}
        LINK_DEPENDS ${version_script})
    target_link_options(${target} PRIVATE -Wl,--version-script=${version_script})
    target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS} -pthread)
    foreach(platform IN LISTS WEFT_PLATFORMS)
        file(MAKE_DIRECTORY ${folder}/${platform})
        file(CREATE_LINK ../${file} ${folder}/${platform}/${file} SYMBOLIC)
    endforeach()
    foreach(platform IN LISTS WEFT_OTHER_PLATFORMS)
        file(MAKE_DIRECTORY ${folder}/${platform})
        execute_process(COMMAND ${CMAKE_C_COMPILER} ${WEFT_OTHER_PLATFORM_FLAGS} -shared -nostdlib
            -x c /dev/null -o ${folder}/${platform}/${file} ERROR_QUIET)
    endforeach()
endfunction()

file(GLOB script_parts CONFIGURE_DEPENDS scripts/*.c)
weft_preload_library(core
    binding.c catching.c children.c environment.c pauses.c launches.c limits.c lookup.c names.c
    sanitizers.c signal_stack.c threads.c timer.c unloading.c ${script_parts} ../services.c)
target_link_libraries(weft_preload_core PRIVATE
    weft_core weft_preloaded weft_unwind weft_os weft_os_in_program)

# The others record through the core, which is preloaded too and so needs no search path.
weft_preload_library(heap ${shared_heap_parts}
    heap/allocator.c heap/bypass.c heap/exits.c heap/linked_in.c heap/malloc.c heap/mmap.c
    heap/operators.c patches/allocators.c patches/gate.c patches/jemalloc.c)
target_link_libraries(weft_preload_heap PRIVATE weft_preload_core)
# Its own calls of malloc and free mean just that, and must not be folded into other calls.
target_compile_options(weft_preload_heap PRIVATE -fno-builtin)

weft_preload_library(locks waits/gil.c waits/locks.c)
weft_preload_library(waits
    waits/blocking.c waits/descriptors.c waits/io.c waits/polling.c waits/sockets.c waits/stdio.c
    waits/synchronization.c waits/system_calls.c waits/tasks.c)
foreach(name locks waits)
    target_link_libraries(weft_preload_${name} PRIVATE weft_preload_core)
endforeach()

file(GLOB calls_parts CONFIGURE_DEPENDS calls/*.c)
foreach(part IN LISTS WEFT_UNUSED_CALLS_PARTS)
    list(REMOVE_ITEM calls_parts ${CMAKE_CURRENT_SOURCE_DIR}/calls/${part})
endforeach()
weft_preload_library(calls ${calls_parts} ${shared_calls_parts}
    ${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH}/trampolines.S)
target_link_libraries(weft_preload_calls PRIVATE weft_preload_core)
if(NOT WEFT_VULKAN_MISSING)
    file(GLOB vulkan_parts CONFIGURE_DEPENDS vulkan/*.c)
    target_sources(weft_preload_calls PRIVATE ${vulkan_parts})
    target_include_directories(weft_preload_calls SYSTEM PRIVATE ${WEFT_VULKAN_INCLUDE})
    configure_file(vulkan/weft.json ${folder}/vulkan/implicit_layer.d/weft.json COPYONLY)
endif()
set_source_files_properties(calls/call_path.c PROPERTIES COMPILE_OPTIONS "${WEFT_NO_VECTOR_FLAGS}")

# This one is not preloaded: a recorder has a running process load it.
list(FILTER calls_parts INCLUDE REGEX "/(call_path|fork_guard|landing_rules|loaded|marks|personality)\\.c$")
file(GLOB patches_parts CONFIGURE_DEPENDS patches/*.c)
add_library(weft_attach SHARED ${shared_heap_parts} ../services.c binding.c lookup.c heap/mmap.c
    ${patches_parts} waits/gil.c waits/locks.c ${calls_parts} ../calls/packing.c ../calls/slow_path.c
    ${PROJECT_SOURCE_DIR}/src/common/arch/${WEFT_ARCH}/trampolines.S)
weft_in_program_settings(weft_attach)
weft_in_program_library(weft_attach)
set(attach_script ${CMAKE_CURRENT_SOURCE_DIR}/patches/attached.map)
set_target_properties(weft_attach PROPERTIES OUTPUT_NAME weft-attach SKIP_BUILD_RPATH ON NO_SONAME ON
    LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${attach_script})
target_compile_definitions(weft_attach PRIVATE WEFT_ATTACHED)
target_link_options(weft_attach PRIVATE -Wl,--version-script=${attach_script} -Wl,-Bsymbolic)
target_link_libraries(weft_attach PRIVATE
    weft_core weft_attached weft_unwind weft_os weft_os_in_program ${CMAKE_DL_LIBS} -pthread)

install(DIRECTORY ${folder} DESTINATION lib)
