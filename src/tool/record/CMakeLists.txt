file(GLOB parts CONFIGURE_DEPENDS *.c code/*.c drain/*.c etw/*.c flight/*.c sampling/*.c stacks/*.c
    tasks/*.c)
file(GLOB_RECURSE system_parts CONFIGURE_DEPENDS ${WEFT_OS}/*.c)
set(processor_parts ${system_parts})
list(FILTER processor_parts INCLUDE REGEX "/patching/${WEFT_ARCH}/")
list(FILTER system_parts EXCLUDE REGEX "/patching/[^/]+/[^/]+$")
weft_tool_library(weft_record ${processor_parts} ${parts} ${system_parts})
set_source_files_properties(call_request.c PROPERTIES
    COMPILE_DEFINITIONS
    "WEFT_GL_MISSING=\"${WEFT_GL_MISSING}\";WEFT_VULKAN_MISSING=\"${WEFT_VULKAN_MISSING}\"")
target_link_libraries(weft_record PUBLIC weft_symbols weft_unwind weft_trace weft_base
    PRIVATE weft_capstone ${WEFT_RECORD_LIBRARIES})
