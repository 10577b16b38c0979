# The signatures of GL, GLES, GLX, WGL and EGL, and the names of their constants. Without the registry
# the tables are empty, and `record --gl` says what is missing.
find_file(WEFT_GL_REGISTRY gl.xml PATHS /usr/share /usr/local/share
    PATH_SUFFIXES khronos-api opengl/api DOC "gl.xml of the Khronos registry, with the others beside it")
find_file(WEFT_EGL_HEADER EGL/egl.h DOC "egl.h, with eglext.h beside it"
    PATHS /usr/include /usr/local/include)
find_program(WEFT_PYTHON python3)

set(WEFT_GL_FOLDER ${PROJECT_BINARY_DIR}/gl)
set(tables ${WEFT_GL_FOLDER}/signatures.c ${WEFT_GL_FOLDER}/constants.c)
set(generator ${PROJECT_SOURCE_DIR}/scripts/generate_gl_tables.py)
set(WEFT_GL_MISSING "")
foreach(need "WEFT_GL_REGISTRY;the Khronos registry (package khronos-api)"
        "WEFT_EGL_HEADER;the EGL headers (package libegl-dev)" "WEFT_PYTHON;python3")
    list(GET need 0 variable)
    if(NOT EXISTS "${${variable}}")
        list(GET need 1 WEFT_GL_MISSING)
    endif()
endforeach()

file(MAKE_DIRECTORY ${WEFT_GL_FOLDER})
if(WEFT_GL_MISSING)
    message(WARNING "weft is built without --gl, for lack of ${WEFT_GL_MISSING}")
    file(WRITE ${WEFT_GL_FOLDER}/signatures.c
        "#include \"hooks/calls/gl_rules.h\"\nconst struct signatures gl_signatures;\n")
    file(WRITE ${WEFT_GL_FOLDER}/constants.c
        "#include \"analysis/calls/gl_constants.h\"\nconst struct gl_constants gl_constants;\n")
else()
    # At configuration, since two folders compile the results. Unchanged files are left alone.
    execute_process(RESULT_VARIABLE failure
        COMMAND ${WEFT_PYTHON} ${generator} ${WEFT_GL_REGISTRY} ${WEFT_EGL_HEADER} ${tables})
    if(failure)
        message(FATAL_ERROR "cannot read ${WEFT_GL_REGISTRY}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator} ${WEFT_GL_REGISTRY})
endif()
