add_subdirectory(${WEFT_OS})

if(WEFT_TOOL)
    weft_tool_library(weft_host ${WEFT_OS}/host.c ${WEFT_OS}/terminal.c)
    target_link_libraries(weft_host PUBLIC ${WEFT_HOST_LIBRARIES} -pthread)
    target_sources(weft_host PRIVATE $<TARGET_OBJECTS:weft_os>)
endif()
