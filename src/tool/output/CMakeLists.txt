file(GLOB sources CONFIGURE_DEPENDS *.c)
weft_tool_library(weft_output ${sources})
target_link_libraries(weft_output PUBLIC weft_base)
