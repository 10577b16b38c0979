weft_tool_library(weft_symbols
    debug_file.c debug_info.c demangling.c elf_file.c kernel_symbols.c plt_symbols.c range_index.c
    symbol_table.c symbolizer.c)
target_link_libraries(weft_symbols PUBLIC weft_base PkgConfig::elfutils PRIVATE weft_iberty)
