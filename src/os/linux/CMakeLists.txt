# The recorder shares the first with the runtime.
add_library(weft_os OBJECT system.c)
add_library(weft_os_joining OBJECT copies.c join.c)
weft_in_program_settings(weft_os)
weft_in_program_settings(weft_os_joining)
