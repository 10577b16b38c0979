file(GLOB parts CONFIGURE_DEPENDS *.c drain/*.c etw/*.c flight/*.c sampling/*.c stacks/*.c
    tasks/*.c)
file(GLOB_RECURSE system_parts CONFIGURE_DEPENDS ${WEFT_OS}/*.c)
weft_tool_library(weft_record ${parts} ${system_parts})
set_source_files_properties(call_request.c PROPERTIES
    COMPILE_DEFINITIONS WEFT_GL_MISSING="${WEFT_GL_MISSING}")
target_link_libraries(weft_record PUBLIC weft_symbols weft_unwind weft_trace weft_base)
if(TARGET weft_inject)
    target_link_libraries(weft_record PUBLIC weft_inject)
endif()
