target_link_libraries(weft_symbols PRIVATE dbghelp stdc++)
