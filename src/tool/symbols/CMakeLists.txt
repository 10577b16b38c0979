file(GLOB parts CONFIGURE_DEPENDS *.c ${WEFT_OS}/*.c)
weft_tool_library(weft_symbols ${parts})
target_link_libraries(weft_symbols PUBLIC weft_base weft_unwind)
include(${WEFT_OS}/libraries.cmake)
