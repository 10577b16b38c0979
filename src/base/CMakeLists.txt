weft_tool_library(weft_base array.c bytes.c error.c interner.c map.c memory.c new_file.c text.c units.c
    utf16.c)
target_link_libraries(weft_base PUBLIC PkgConfig::xxhash Threads::Threads)
