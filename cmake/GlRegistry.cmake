# The signatures of GL, GLES, GLX, WGL, EGL and Vulkan, and the names of their constants. Without a
# registry its part is left out, and `record` says what is missing.
# They are the same for every target, so they are this machine's.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE NEVER)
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

find_file(WEFT_VULKAN_REGISTRY vk.xml PATHS /usr/share /usr/local/share PATH_SUFFIXES vulkan/registry)
find_path(WEFT_VULKAN_HEADERS vulkan/vk_layer.h PATHS /usr/include /usr/local/include)
set(WEFT_VULKAN_MISSING "${WEFT_GL_MISSING}")
if(WIN32)
    set(WEFT_VULKAN_MISSING "a layer for Windows")
elseif(EXISTS "${WEFT_VULKAN_REGISTRY}" AND EXISTS "${WEFT_VULKAN_HEADERS}")
    set(vulkan_registry ${WEFT_VULKAN_REGISTRY})
    # A folder with nothing else, since a cross compiler must not see this system's other headers.
    set(WEFT_VULKAN_INCLUDE ${WEFT_GL_FOLDER}/include)
    file(MAKE_DIRECTORY ${WEFT_VULKAN_INCLUDE})
    foreach(name vulkan vk_video)
        file(CREATE_LINK ${WEFT_VULKAN_HEADERS}/${name} ${WEFT_VULKAN_INCLUDE}/${name} SYMBOLIC)
    endforeach()
else()
    set(WEFT_VULKAN_MISSING "Vulkan's headers and registry (package libvulkan-dev)")
endif()

if(WEFT_GL_MISSING)
    message(WARNING "weft is built without --gl, for lack of ${WEFT_GL_MISSING}")
    file(WRITE ${WEFT_GL_FOLDER}/signatures.c
        "#include \"hooks/calls/gl_rules.h\"\nconst struct signatures gl_signatures;\n")
    file(WRITE ${WEFT_GL_FOLDER}/constants.c
        "#include \"analysis/calls/gl_constants.h\"\nconst struct gl_constants gl_constants;\n")
else()
    # At configuration, since two folders compile the results. Unchanged files are left alone.
    execute_process(RESULT_VARIABLE failure
        COMMAND ${WEFT_PYTHON} -B ${generator} ${WEFT_GL_REGISTRY} ${WEFT_EGL_HEADER} ${tables}
            ${vulkan_registry})
    if(failure)
        message(FATAL_ERROR "cannot read ${WEFT_GL_REGISTRY}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator} ${WEFT_GL_REGISTRY}
        ${PROJECT_SOURCE_DIR}/scripts/vulkan_registry.py ${vulkan_registry})
endif()
