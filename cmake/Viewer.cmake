# Bundles viewer/ into a C file. Where that cannot be done the file says why, and the build goes on.

option(WEFT_VIEWER "Build the viewer's page (needs Node.js, npm and once the network)" ON)
set(weft_viewer_source ${PROJECT_SOURCE_DIR}/viewer)
set(weft_viewer_build ${PROJECT_BINARY_DIR}/viewer)
set(weft_viewer_lock ${weft_viewer_source}/package-lock.json)

# The packages go in the build tree, so that the source may be read-only. Sets `absence` on failure.
function(weft_viewer_install_packages)
    file(SHA256 ${weft_viewer_lock} lock)
    set(stamp ${weft_viewer_build}/node_modules/.weft-${lock})
    if(EXISTS ${stamp})
        return()
    endif()
    file(COPY ${weft_viewer_source}/package.json ${weft_viewer_lock}
         DESTINATION ${weft_viewer_build})
    execute_process(
        COMMAND ${WEFT_NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
                --fetch-retries=0 --fetch-timeout=30000
        WORKING_DIRECTORY ${weft_viewer_build} TIMEOUT 120 RESULT_VARIABLE failure
        OUTPUT_FILE ${weft_viewer_build}/npm.log ERROR_FILE ${weft_viewer_build}/npm.log)
    if(NOT failure)
        # npm goes on if it cannot fetch esbuild's binary, and Node.js may be too old for it.
        execute_process(COMMAND ${WEFT_NODE} -e "require('esbuild').transformSync('')"
            WORKING_DIRECTORY ${weft_viewer_build} RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
    endif()
    if(failure)
        set(absence "npm could not install its packages (see viewer/npm.log in the build folder): \
build again with a network and Node.js 18 or later" PARENT_SCOPE)
    else()
        file(TOUCH ${stamp})
    endif()
endfunction()

function(weft_viewer_assets output)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${weft_viewer_lock})
    find_program(WEFT_NODE NAMES node nodejs)
    find_program(WEFT_NPM npm)
    if(NOT WEFT_VIEWER)
        set(absence "WEFT_VIEWER was off: turn it on and build again")
    elseif(NOT WEFT_NODE OR NOT WEFT_NPM)
        set(absence "Node.js or npm was missing: install nodejs and npm, and build again")
    else()
        weft_viewer_install_packages()
    endif()

    set_property(GLOBAL PROPERTY weft_viewer_absence "${absence}")
    if(absence)
        if(WEFT_VIEWER)
            message(WARNING "weft view will not work, because ${absence}")
        endif()
        configure_file(${PROJECT_SOURCE_DIR}/cmake/no_assets.c.in no_assets.c @ONLY)
        set(recipe COMMAND ${CMAKE_COMMAND} -E copy no_assets.c ${output}
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/no_assets.c)
    else()
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${weft_viewer_source}/src/*)
        set(recipe
            COMMAND ${WEFT_NODE} ${weft_viewer_source}/bundle.mjs ${weft_viewer_build} ${output}
            DEPENDS ${sources} ${weft_viewer_source}/bundle.mjs ${weft_viewer_lock})
    endif()
    add_custom_command(OUTPUT ${output} ${recipe} COMMENT "Embedding the viewer's page" VERBATIM)
endfunction()
