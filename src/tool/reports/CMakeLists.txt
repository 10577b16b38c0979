file(GLOB sources CONFIGURE_DEPENDS *.c)
weft_tool_library(weft_reports ${sources})
target_link_libraries(weft_reports PUBLIC weft_output weft_analysis)
