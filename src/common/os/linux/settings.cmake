# What building for Linux needs. Every folder under os/ has this file.
set(WEFT_TOOL_LAYERS base trace symbols symbolize linking record analysis output reports tables
    convert sql server)
set(WEFT_TOOL_FLAGS "")
set(WEFT_HOST_LIBRARIES "")
set(WEFT_PROGRAM_LINK_FLAGS "")
set(WEFT_IN_PROGRAM_FLAGS -fno-plt)
# Bound at load, so that the loader never runs in a signal handler or on a fiber's small stack.
set(WEFT_IN_PROGRAM_LINK_FLAGS -Wl,-z,now -Wl,-z,defs -Wl,-z,noexecstack)
set(WEFT_RUNTIME_LIBRARIES -pthread)
set(WEFT_CODE_SECTION weft_text)
set(WEFT_MERGE_FLAGS "")
set(WEFT_MERGED_OBJECT_FLAGS "")
