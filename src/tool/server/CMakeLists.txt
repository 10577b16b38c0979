include(${PROJECT_SOURCE_DIR}/cmake/Viewer.cmake)
weft_viewer_assets(${CMAKE_CURRENT_BINARY_DIR}/assets.c)

file(GLOB sources CONFIGURE_DEPENDS *.c routes/*.c timeline/*.c ${WEFT_OS}/*.c)
weft_tool_library(weft_server ${sources} ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
target_link_libraries(weft_server PUBLIC weft_sql weft_reports weft_civetweb)
