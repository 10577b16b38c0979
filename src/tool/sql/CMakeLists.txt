file(GLOB parts CONFIGURE_DEPENDS *.c)
weft_tool_library(weft_sql ${parts})
target_link_libraries(weft_sql PUBLIC weft_tables PRIVATE weft_sqlite weft_pcre)
