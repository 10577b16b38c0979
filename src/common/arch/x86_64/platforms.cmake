# What glibc's loader may put for $PLATFORM: in programs of this kind, and in 32-bit ones.
set(WEFT_PLATFORMS x86_64 haswell xeon_phi)
set(WEFT_OTHER_PLATFORMS i586 i686)
set(WEFT_OTHER_PLATFORM_FLAGS -m32)
# For C code that runs between a caller and its callee, whose vector registers nobody has saved.
set(WEFT_NO_VECTOR_FLAGS -mgeneral-regs-only)
# The oldest symbol version in glibc.
set(WEFT_FIRST_GLIBC 2.2.5)
