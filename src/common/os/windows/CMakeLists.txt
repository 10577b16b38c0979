# The recorder shares the first with the runtime.
add_library(weft_os OBJECT command_line.c system.c)
add_library(weft_os_in_program OBJECT copies.c join.c modules.c)
weft_in_program_settings(weft_os)
weft_in_program_settings(weft_os_in_program)

# Both the recorder and the hooks put the DLL into new processes.
add_library(weft_inject STATIC ../../wire/windows/inject.c)
weft_in_program_settings(weft_inject)
target_link_libraries(weft_inject PUBLIC ntdll)
