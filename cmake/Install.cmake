# The runtime's files. Everything finds the rest relative to itself, so the tree can be moved.
include(CMakePackageConfigHelpers)

install(DIRECTORY include/ DESTINATION include)
install(TARGETS weft weft_static weft_tracy EXPORT weft
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
install(EXPORT weft NAMESPACE weft:: FILE weft-targets.cmake DESTINATION lib/cmake/weft)
install(FILES cmake/weft-config.cmake DESTINATION lib/cmake/weft)
install(FILES cmake/TracyConfig.cmake cmake/TracyConfigVersion.cmake
    DESTINATION lib/cmake/weft/tracy)
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/weft-config-version.cmake DESTINATION lib/cmake/weft)
configure_file(cmake/weft.pc.in weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION lib/pkgconfig)
install(FILES bindings/vala/weft.vapi DESTINATION share/vala/vapi)
