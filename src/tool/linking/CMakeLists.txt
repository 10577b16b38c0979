weft_tool_library(weft_linking clashes.c linked_file.c self_calls.c survey.c trace_survey.c)
target_link_libraries(weft_linking PUBLIC weft_symbols weft_trace weft_base)
