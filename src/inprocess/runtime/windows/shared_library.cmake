file(STRINGS ${exports} names)
list(TRANSFORM names REPLACE "^weft_active$" "weft_active DATA")
list(JOIN names "\n" names)
file(GENERATE OUTPUT weft.def CONTENT "LIBRARY libweft.dll\nEXPORTS\n${names}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${exports})
target_sources(weft PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/weft.def)

# Microsoft's linker can break a program that it links with binutils' kind of import library.
find_program(WEFT_LLD_LINK lld-link)
if(WEFT_LLD_LINK)
    set(import_library ${PROJECT_BINARY_DIR}/lib/weft.lib)
    add_custom_command(OUTPUT ${import_library} DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/weft.def
        COMMAND ${WEFT_LLD_LINK} /machine:x64 /def:weft.def /out:${import_library})
    add_custom_target(weft_import_library ALL DEPENDS ${import_library})
    install(FILES ${import_library} DESTINATION lib)
else()
    message(WARNING "There will be no weft.lib for Microsoft's compiler: install lld")
endif()
