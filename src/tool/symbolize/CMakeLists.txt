weft_tool_library(weft_symbolize candidates.c renaming.c search.c symbolize.c)
target_link_libraries(weft_symbolize PUBLIC weft_symbols weft_trace weft_base)
