include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)

if(NOT TARGET Tracy::TracyClient AND (WEFT_TRACY_TARGET OR NOT DEFINED WEFT_TRACY_TARGET))
    add_library(Tracy::TracyClient INTERFACE IMPORTED)
    set_target_properties(Tracy::TracyClient PROPERTIES INTERFACE_LINK_LIBRARIES weft::tracy)
endif()
