file(GLOB parts CONFIGURE_DEPENDS attach/*.c drain/*.c flight/*.c launch/*.c tasks/*.c)
weft_tool_library(weft_record call_request.c function_filter.c attaching.c session.c supervisor.c ${parts})
set_source_files_properties(call_request.c PROPERTIES
    COMPILE_DEFINITIONS WEFT_GL_MISSING="${WEFT_GL_MISSING}")
target_link_libraries(weft_record PUBLIC weft_os weft_symbols weft_unwind weft_trace weft_base)
add_subdirectory(perf)
