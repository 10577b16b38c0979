# The page of `weft export --format html`, and its engine: the viewer's routes, and all that they
# use, as WebAssembly. Where that cannot be built the page's C file says why, and the build goes on.

include(${CMAKE_CURRENT_LIST_DIR}/Sources.cmake)
set(WEFT_ENGINE "" CACHE FILEPATH "The engine.wasm of another build folder, to use it here too")
set(WEFT_WASI_SYSROOT /usr CACHE PATH "Where wasi-libc is installed")

if(POLICY CMP0116)
    cmake_policy(SET CMP0116 NEW)
endif()

set(weft_engine_build ${PROJECT_BINARY_DIR}/engine)
set(weft_engine_target --target=wasm32-wasi --sysroot=${WEFT_WASI_SYSROOT} -mbulk-memory -msign-ext
    -mnontrapping-fptoint)

# Sets `absence` if something is missing.
function(weft_engine_check)
    find_program(WEFT_CLANG clang)
    if(WEFT_CLANG)
        file(WRITE ${weft_engine_build}/probe.c "#include <stdio.h>\nint main(void) {}\n")
        execute_process(COMMAND ${WEFT_CLANG} ${weft_engine_target} probe.c -o probe.wasm
            WORKING_DIRECTORY ${weft_engine_build} RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
    endif()
    if(NOT WEFT_CLANG OR failure)
        set(absence "clang could not build WebAssembly: install clang, lld, wasi-libc and \
libclang-rt-dev-wasm32, and build again" PARENT_SCOPE)
    elseif(NOT zstd_parts OR NOT sqlite_parts OR NOT pcre_header)
        set(absence "the source of zstd, SQLite or PCRE2 was missing: run scripts/fetch-sources \
engine, and build again" PARENT_SCOPE)
    elseif(NOT POLICY CMP0116)
        set(absence "it needs CMake 3.20 or later" PARENT_SCOPE)
    endif()
endfunction()

# weft_engine_compile(SOURCES FILE... FLAGS FLAG...) adds to `objects`.
function(weft_engine_compile)
    cmake_parse_arguments(PARSE_ARGV 0 given "" "" "SOURCES;FLAGS")
    foreach(source IN LISTS given_SOURCES)
        string(REGEX MATCH "[^/]*/[^/]*/[^/]*$" name ${source})
        string(REPLACE / - object ${name}.o)
        set(object ${weft_engine_build}/${object})
        add_custom_command(OUTPUT ${object}
            COMMAND ${CMAKE_C_COMPILER_LAUNCHER} ${WEFT_CLANG} ${weft_engine_target} ${given_FLAGS}
                    -MMD -MF ${object}.d -c ${source} -o ${object}
            DEPENDS ${source} DEPFILE ${object}.d
            COMMENT "Building ${name} as WebAssembly" VERBATIM)
        list(APPEND objects ${object})
    endforeach()
    set(objects ${objects} PARENT_SCOPE)
endfunction()

function(weft_engine_link engine)
    # The longest job comes first.
    weft_engine_compile(SOURCES ${sqlite_parts} FLAGS -Os -w -DNDEBUG -DSQLITE_OS_OTHER=1
        -DSQLITE_THREADSAFE=0 -DSQLITE_TEMP_STORE=3 -DSQLITE_ENABLE_MATH_FUNCTIONS -DSQLITE_SOUNDEX
        -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_WAL -DSQLITE_OMIT_SHARED_CACHE
        -DSQLITE_OMIT_DEPRECATED -DSQLITE_OMIT_UTF16 -DSQLITE_OMIT_INCRBLOB
        -DSQLITE_OMIT_AUTOVACUUM -DSQLITE_OMIT_DESERIALIZE -DSQLITE_OMIT_INTEGRITY_CHECK)
    list(FILTER zstd_parts EXCLUDE REGEX "/(pool|threading|debug)\\.c$")
    weft_engine_compile(SOURCES ${zstd_parts} FLAGS -O2 -w -DZSTD_DISABLE_ASM -DZSTD_TRACE=0
        -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT)
    weft_prepare_pcre()
    weft_engine_compile(SOURCES ${pcre_parts} FLAGS -Os -w -I${pcre_includes} ${pcre_flags})

    # All that reads. The linker drops what no route reaches.
    set(tool ${PROJECT_SOURCE_DIR}/src/tool)
    set(folders trace analysis tables sql output reports server cli/wasm)
    list(TRANSFORM folders REPLACE ".+" "${tool}/\\0/*.c")
    file(GLOB_RECURSE parts CONFIGURE_DEPENDS ${folders})
    file(GLOB base_parts CONFIGURE_DEPENDS ${tool}/base/*.c)
    list(APPEND parts ${base_parts} ${tool}/base/linux/quoting.c ${WEFT_GL_FOLDER}/constants.c)
    foreach(writing "trace/(cut|ring)/.*" "trace/.*(writer|encoder|zone_blocks)" base/new_file
            "trace/(amendment|held_block|periods|replacement|write_behind)"
            "server/(guard|.*/peer|server|source_files)")
        list(FILTER parts EXCLUDE REGEX "/src/tool/${writing}\\.c$")
    endforeach()
    weft_copy_xxhash()
    weft_engine_compile(SOURCES ${parts} FLAGS -O2 -std=gnu11 -Wall -Wextra
        $<IF:$<BOOL:${WEFT_WERROR}>,-Werror,-Wno-error> -D_GNU_SOURCE -DXXH_INLINE_ALL
        -DWEFT_VERSION="${PROJECT_VERSION}" -I${tool} -I${PROJECT_SOURCE_DIR}/src/common
        -I${tool}/cli/wasm -include ${tool}/cli/wasm/posix.h -isystem${pcre_includes}
        -isystem${weft_library_headers}/xxhash -isystem${WEFT_ZSTD_SOURCE}/lib -isystem${WEFT_SQLITE_SOURCE})

    # With the stack at the bottom of the memory, an overflow traps.
    add_custom_command(OUTPUT ${engine}
        COMMAND ${WEFT_CLANG} ${weft_engine_target} -mexec-model=reactor -o ${engine} ${objects}
                -Wl,--strip-all,--stack-first,-z,stack-size=8388608
        DEPENDS ${objects} COMMENT "Linking the engine of HTML exports" VERBATIM)
endfunction()

# Comes after weft_viewer_assets().
function(weft_export_page output)
    get_property(absence GLOBAL PROPERTY weft_viewer_absence)
    # As patterns, so that fetching them later configures the build again.
    file(GLOB sqlite_parts CONFIGURE_DEPENDS ${WEFT_SQLITE_SOURCE}/sqlite3.[c])
    file(GLOB pcre_header CONFIGURE_DEPENDS ${WEFT_PCRE_SOURCE}/src/pcre2.[h].generic)
    file(GLOB zstd_parts CONFIGURE_DEPENDS ${WEFT_ZSTD_SOURCE}/lib/common/*.c
        ${WEFT_ZSTD_SOURCE}/lib/decompress/*.c)
    set(engine ${weft_engine_build}/engine.wasm)
    if(absence)
    elseif(EXISTS "${WEFT_ENGINE}")
        set(engine ${WEFT_ENGINE})
    else()
        weft_engine_check()
        if(absence)
            message(WARNING "weft export --format html will not work, because ${absence}")
        else()
            weft_engine_link(${engine})
        endif()
    endif()

    if(absence)
        configure_file(${PROJECT_SOURCE_DIR}/cmake/no_export_page.c.in no_export_page.c @ONLY)
        set(recipe COMMAND ${CMAKE_COMMAND} -E copy no_export_page.c ${output}
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/no_export_page.c)
    else()
        set(viewer ${PROJECT_SOURCE_DIR}/viewer)
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${viewer}/src/*)
        set(recipe
            COMMAND ${WEFT_NODE} ${viewer}/bundle.mjs ${PROJECT_BINARY_DIR}/viewer ${output} ${engine}
            DEPENDS ${sources} ${engine} ${viewer}/bundle.mjs ${viewer}/package-lock.json)
    endif()
    add_custom_command(OUTPUT ${output} ${recipe} COMMENT "Embedding the page of exports" VERBATIM)
endfunction()
