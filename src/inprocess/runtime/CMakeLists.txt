add_library(weft_core OBJECT
    append.c attaching.c chunks.c core.c events.c footprint.c front.c functions.c live_modules.c
    live_scripts.c live_stack.c live_walk.c scratch.c sites.c waiting.c writers.c ${WEFT_OS}/live_step.c)
add_library(weft_linked OBJECT api.c api_async.c api_locks.c linked.c texts.c
    format/decimal.c format/format.c
    tracy/images.c tracy/locks.c tracy/marks.c tracy/sections.c tracy/short_forms.c
    tracy/tables.c tracy/threads.c tracy/zones.c ${WEFT_OS}/thread_writer.c)
add_library(weft_preloaded OBJECT preloaded.c ${WEFT_OS}/thread_writer.c)
add_library(weft_attached OBJECT EXCLUDE_FROM_ALL attached.c ${WEFT_OS}/thread_writer.c)
target_compile_definitions(weft_attached PRIVATE WEFT_TLS_MODEL="initial-exec")
target_compile_definitions(weft_linked PRIVATE WEFT_TLS_MODEL="local-dynamic")
target_compile_definitions(weft_preloaded PRIVATE WEFT_TLS_MODEL="initial-exec")
foreach(part weft_core weft_linked weft_preloaded weft_attached)
    weft_in_program_settings(${part})
endforeach()

set(parts weft_core weft_linked weft_os weft_os_in_program)
foreach(part IN LISTS parts)
    list(APPEND objects $<TARGET_OBJECTS:${part}>)
endforeach()

# One object whose only global names are the API, so that none collides with a program's. Its code
# has a section of its own, by which the recorder keeps weft's frames out of stacks.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.txt)
add_custom_command(OUTPUT weft.o
    COMMAND ${CMAKE_LINKER} -r ${WEFT_MERGE_FLAGS} -o whole.o ${objects}
            $<TARGET_FILE:weft_unwind>
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbols=${exports} ${WEFT_MERGED_OBJECT_FLAGS}
            --rename-section .text=${WEFT_CODE_SECTION} whole.o weft.o
    DEPENDS weft_unwind ${parts} ${objects} ${exports} COMMAND_EXPAND_LISTS)
add_custom_target(weft_object DEPENDS weft.o)

add_library(weft_static STATIC weft.o)
add_library(weft SHARED weft.o)
set_target_properties(weft weft_static PROPERTIES OUTPUT_NAME weft LINKER_LANGUAGE C
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set_target_properties(weft_static PROPERTIES EXPORT_NAME static)
weft_in_program_library(weft)
include(${WEFT_OS}/shared_library.cmake)
foreach(library weft weft_static)
    add_dependencies(${library} weft_object)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
    target_link_libraries(${library} PUBLIC ${WEFT_RUNTIME_LIBRARIES})
endforeach()
add_library(weft::weft ALIAS weft)
add_library(weft::static ALIAS weft_static)

# Static, as Tracy's client is unless it is told otherwise.
add_library(weft_tracy INTERFACE)
set_target_properties(weft_tracy PROPERTIES EXPORT_NAME tracy)
target_link_libraries(weft_tracy INTERFACE weft_static)
target_compile_definitions(weft_tracy INTERFACE TRACY_ENABLE)
foreach(folder include/weft/compat include/weft/compat/tracy)
    target_include_directories(weft_tracy SYSTEM INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}> $<INSTALL_INTERFACE:${folder}>)
endforeach()
add_library(weft::tracy ALIAS weft_tracy)
if(WEFT_TRACY_TARGET AND NOT TARGET Tracy::TracyClient AND NOT TARGET TracyClient)
    add_library(Tracy::TracyClient ALIAS weft_tracy)
    add_library(TracyClient ALIAS weft_tracy)
endif()
