set_target_properties(weft PROPERTIES SOVERSION 0)
target_link_options(weft PRIVATE -Wl,--version-script=${CMAKE_CURRENT_LIST_DIR}/versions.map)
