file(GLOB parts CONFIGURE_DEPENDS *.c export/*.c import/*.c import/${WEFT_OS}/*.c parquet/*.c)
weft_tool_library(weft_convert ${parts})
target_link_libraries(weft_convert PUBLIC weft_tables weft_analysis PRIVATE weft_output weft_zlib weft_yajl)
