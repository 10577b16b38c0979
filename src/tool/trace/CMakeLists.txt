file(GLOB parts CONFIGURE_DEPENDS *.c cut/*.c heap/*.c ring/*.c zones/*.c)
weft_tool_library(weft_trace ${parts})
target_link_libraries(weft_trace PUBLIC weft_base weft_zstd m)
