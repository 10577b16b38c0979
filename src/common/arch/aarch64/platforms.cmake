# As in x86_64/platforms.cmake. This compiler cannot make the empty libraries for 32-bit programs.
set(WEFT_PLATFORMS aarch64)
set(WEFT_OTHER_PLATFORMS)
set(WEFT_NO_VECTOR_FLAGS -mgeneral-regs-only)
set(WEFT_FIRST_GLIBC 2.17)
# These landings need no personality routine.
set(WEFT_UNUSED_CALLS_PARTS personality.c)
