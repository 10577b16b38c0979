target_link_libraries(weft_symbols PUBLIC PkgConfig::elfutils PRIVATE weft_iberty PkgConfig::lzma
    ${CMAKE_DL_LIBS})
