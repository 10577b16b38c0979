include(${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake)

# The static library is MinGW's, so with Microsoft's ABI all three targets use the DLL.
if(MSVC OR CMAKE_C_SIMULATE_ID STREQUAL MSVC OR CMAKE_CXX_SIMULATE_ID STREQUAL MSVC)
    get_filename_component(weft_import_library ${CMAKE_CURRENT_LIST_DIR}/../../weft.lib ABSOLUTE)
    set_target_properties(weft::weft weft::static PROPERTIES IMPORTED_CONFIGURATIONS "")
    set_target_properties(weft::weft PROPERTIES IMPORTED_IMPLIB ${weft_import_library}
        IMPORTED_LOCATION ${CMAKE_CURRENT_LIST_DIR}/../../../bin/libweft.dll)
    set_target_properties(weft::static PROPERTIES IMPORTED_LOCATION ${weft_import_library})
endif()

if(NOT TARGET Tracy::TracyClient AND (WEFT_TRACY_TARGET OR NOT DEFINED WEFT_TRACY_TARGET))
    add_library(Tracy::TracyClient INTERFACE IMPORTED)
    set_target_properties(Tracy::TracyClient PROPERTIES INTERFACE_LINK_LIBRARIES weft::tracy)
endif()
