file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weft_tool_library(weft_analysis ${sources} ${WEFT_GL_FOLDER}/constants.c)
target_link_libraries(weft_analysis PUBLIC weft_trace weft_base)
