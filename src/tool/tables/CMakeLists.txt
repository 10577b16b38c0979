file(GLOB parts CONFIGURE_DEPENDS *.c)
weft_tool_library(weft_tables ${parts})
target_link_libraries(weft_tables PUBLIC weft_analysis)
