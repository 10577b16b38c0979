# What the hooks of all systems share. Each system's folder builds its libraries from it.
file(GLOB shared_heap_parts CONFIGURE_DEPENDS heap/*.c)
file(GLOB shared_calls_parts CONFIGURE_DEPENDS calls/*.c)
list(APPEND shared_calls_parts ${WEFT_GL_FOLDER}/signatures.c)
include_directories(${WEFT_OS})
add_subdirectory(${WEFT_OS})
