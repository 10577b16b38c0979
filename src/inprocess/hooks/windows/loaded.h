// A loaded module, as its own headers describe it. Nothing here asks the loader or takes its lock.
#pragma once

#include "unwind/pe.h"

enum { LOADED_NAME_BYTES = 48 };

struct loaded {
    struct pe_image image;
    // In lower case: the one that it exports under, which renaming the file does not change. For
    // the executable that of its file. Or "".
    char name[LOADED_NAME_BYTES];
    bool is_kernel; // ntdll, kernelbase or kernel32
    bool is_gl;     // it implements GL, or passes its calls on as part of the system
    bool is_wefts;
};

// False, with an empty description, if no module holds that address.
bool loaded_at(uint64_t address, struct loaded *module);
// The name under which the module exports that function, or NULL.
const char *loaded_export_name(const struct loaded *module, uint64_t function);

// As `name` would have it. Takes NULL too.
void loaded_spell_name(char spelled[static LOADED_NAME_BYTES], const char *name);

static inline void to_lower_case(char *text) {
    for (; *text; text++)
        *text = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
}

static inline bool loaded_holds(const struct loaded *module, uint64_t address) {
    return address - (uintptr_t)module->image.bytes < module->image.size;
}
