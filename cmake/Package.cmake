# What comes with the tool, and the two packages of `make package`.

install(FILES packaging/bash/weft DESTINATION share/bash-completion/completions)
# Under /usr, Debian's zsh reads only the second.
foreach(folder site-functions vendor-completions)
    install(FILES packaging/zsh/_weft DESTINATION share/zsh/${folder})
endforeach()
install(DIRECTORY docs/ DESTINATION share/doc/weft)
install(FILES packaging/weft@.service DESTINATION share/doc/weft)
install(FILES LICENSE DESTINATION share/doc/weft RENAME copyright)

# The page is written from the tool's help, so the tool has to run here.
set(WEFT_MANUAL "" CACHE FILEPATH "The weft.1 of another build folder, to use it here too")
if(WEFT_MANUAL)
    install(FILES ${WEFT_MANUAL} DESTINATION share/man/man1)
elseif(NOT CMAKE_CROSSCOMPILING)
    set(writer ${PROJECT_SOURCE_DIR}/packaging/write-manual)
    add_custom_command(OUTPUT weft.1 COMMAND sh ${writer} $<TARGET_FILE:weft_cli> weft.1
        DEPENDS weft_cli ${writer} packaging/weft.1.in VERBATIM)
    add_custom_target(weft_manual ALL DEPENDS weft.1)
    install(FILES ${PROJECT_BINARY_DIR}/weft.1 DESTINATION share/man/man1)
endif()

if(weft_is_top_level)
    set(CPACK_GENERATOR DEB) # scripts/build-tarball asks for TGZ
    set(CPACK_PACKAGE_FILE_NAME weft-${PROJECT_VERSION}-${WEFT_OS}-${WEFT_ARCH})
    set(CPACK_PACKAGE_CONTACT "The weft project" CACHE STRING "Maintainer of the .deb")
    set(CPACK_PACKAGE_DESCRIPTION "It records zones, CPU samples, waits, locks, allocations and \
library calls,\nand shows them in reports, SQL and a browser.")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION devel)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdebuginfod1) # loaded only when it is needed
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib/weft)
    set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/triggers)
    include(CPack)
endif()
