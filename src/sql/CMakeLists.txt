file(GLOB tables CONFIGURE_DEPENDS tables/*.c)
weft_tool_library(weft_sql
    join_index.c plan.c query.c read_only.c table.c virtual_table.c ${tables})
target_link_libraries(weft_sql PUBLIC weft_analysis PRIVATE PkgConfig::sqlite)
