file(GLOB parts CONFIGURE_DEPENDS drain/*.c launch/*.c tasks/*.c)
weft_tool_library(weft_record session.c supervisor.c ${parts})
target_link_libraries(weft_record PUBLIC weft_os weft_symbols weft_unwind weft_trace weft_base)
add_subdirectory(perf)
