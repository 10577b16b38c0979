# A library, so that the fuzz targets can run the commands.
file(GLOB parts CONFIGURE_DEPENDS *.c output/*.c reports/*.c)
list(REMOVE_ITEM parts ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
weft_tool_library(weft_commands ${parts})
target_link_libraries(weft_commands PUBLIC weft_record weft_linking weft_symbolize weft_server weft_sql weft_convert weft_analysis weft_trace weft_base)

add_executable(weft_cli main.c)
weft_tool_settings(weft_cli)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_cli PRIVATE weft_commands)
install(TARGETS weft_cli RUNTIME DESTINATION bin)
