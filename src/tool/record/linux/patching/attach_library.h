// The library that a running process is made to load. It gets a copy in a memfd, which works in a
// container too, and whose name tells the build.
#pragma once

#include "record/linux/patching/remote_call.h"

// Whether that path, as a process has it mapped, is such a copy: of any build, or of this one.
bool attach_library_is_any(const char *path);
bool attach_library_is_ours(const char *path);
// The file that those of this build are copies of, or NULL.
struct elf_file *attach_library_open(void);

// The address of the process's struct wire_patching, or 0 if it has not loaded the library.
uint64_t attach_library_find(const struct process_image *image);
bool attach_library_load(const struct remote_caller *caller, struct error *error);
// A call that began under an earlier recorder's probe still returns through a landing. This tells
// where those of the process lead.
void attach_library_share_landings(uint32_t pid, struct wire_calls *calls);
