# What glibc's loader may put for $PLATFORM: in programs of this kind, and in 32-bit ones.
set(WEFT_PLATFORMS x86_64 haswell xeon_phi)
set(WEFT_OTHER_PLATFORMS i586 i686)
set(WEFT_OTHER_PLATFORM_FLAGS -m32)
