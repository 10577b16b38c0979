file(GLOB parts CONFIGURE_DEPENDS *.c ${WEFT_OS}/*.c)
weft_tool_library(weft_base ${parts})
target_link_libraries(weft_base PUBLIC weft_host weft_xxhash)
