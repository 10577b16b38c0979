# The recorder shares the first with the runtime.
add_library(weft_os OBJECT memory.c system.c)
add_library(weft_os_in_program OBJECT copies.c join.c modules.c side_stack.c)
weft_in_program_settings(weft_os)
weft_in_program_settings(weft_os_in_program)
