file(GLOB parts CONFIGURE_DEPENDS *.c elf/*.c ${WEFT_OS}/*.c)
weft_tool_library(weft_symbols ${parts})
target_link_libraries(weft_symbols PUBLIC weft_base weft_unwind weft_elfutils
    PRIVATE weft_iberty weft_lzma ${WEFT_SYMBOL_LIBRARIES})
