# What building for Windows with MinGW needs. Every folder under os/ has this file.
add_compile_definitions(_WIN32_WINNT=0x0a00 WIN32_LEAN_AND_MEAN NOGDI)
enable_language(RC)
set(WEFT_SYSTEM_LAYERS "")
set(WEFT_TOOL_FLAGS -D_FILE_OFFSET_BITS=64 -D_POSIX_THREAD_SAFE_FUNCTIONS=200112L
    -I${PROJECT_SOURCE_DIR}/src/tool/base/windows -include${PROJECT_SOURCE_DIR}/src/tool/base/windows/posix.h)
set(WEFT_HOST_LIBRARIES bcrypt)
set(WEFT_SOCKET_LIBRARIES ws2_32)
set(WEFT_SYMBOL_LIBRARIES dbghelp)
set(WEFT_RECORD_LIBRARIES weft_inject)
set(WEFT_PROGRAM_LINK_FLAGS -static) # so that they need none of MinGW's DLLs
# The small model reaches data directly, and not through sections that the program's own could meet.
set(WEFT_IN_PROGRAM_FLAGS -mcmodel=small -Wno-attributes) # PE knows no visibility
set(WEFT_IN_PROGRAM_LINK_FLAGS -static)
set(WEFT_RUNTIME_LIBRARIES "")
set(WEFT_CODE_SECTION weft_txt) # a longer name would not outlast strip
set(WEFT_MERGE_FLAGS -T ${PROJECT_SOURCE_DIR}/src/inprocess/runtime/windows/one_object.ld)
set(WEFT_MERGED_OBJECT_FLAGS --rename-section unsorted=.pdata)
