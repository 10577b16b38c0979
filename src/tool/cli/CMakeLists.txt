# A library, so that the fuzz targets can run the commands.
file(GLOB parts CONFIGURE_DEPENDS *.c ${WEFT_OS}/*.c ${WEFT_OS}/remote/*.c)
list(REMOVE_ITEM parts ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
weft_tool_library(weft_commands ${parts})
list(TRANSFORM WEFT_TOOL_LAYERS PREPEND weft_ OUTPUT_VARIABLE layers)
target_link_libraries(weft_commands PUBLIC ${layers})

# A library of its own, so that the engine's build waits for no other.
include(${PROJECT_SOURCE_DIR}/cmake/Engine.cmake)
weft_export_page(${CMAKE_CURRENT_BINARY_DIR}/page_assets.c)
weft_tool_library(weft_page ${CMAKE_CURRENT_BINARY_DIR}/page_assets.c)
target_link_libraries(weft_commands PRIVATE weft_page)

file(GLOB resources ${WEFT_OS}/*.rc)
add_executable(weft_cli main.c)
weft_tool_settings(weft_cli)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_cli PRIVATE weft_commands)
target_link_options(weft_cli PRIVATE ${WEFT_PROGRAM_LINK_FLAGS})
if(resources) # apart, as their compiler takes none of C's flags
    add_library(weft_resources OBJECT ${resources})
    target_link_libraries(weft_cli PRIVATE weft_resources)
endif()
install(TARGETS weft_cli RUNTIME DESTINATION bin)
