add_subdirectory(${WEFT_OS})
