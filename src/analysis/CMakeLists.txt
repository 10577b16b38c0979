file(GLOB sources CONFIGURE_DEPENDS *.c diff/*.c)
weft_tool_library(weft_analysis ${sources} ${WEFT_GL_FOLDER}/constants.c)
target_link_libraries(weft_analysis PUBLIC weft_trace weft_base)
