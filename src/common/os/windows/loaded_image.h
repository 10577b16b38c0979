// The headers of a module of this process, found without the loader or its lock.
#pragma once

#include "unwind/pe.h"

// `base` is where a loaded module starts.
static inline bool loaded_image_of(uint64_t base, struct pe_image *image) {
    enum { HEADER_BYTES = 4096 };
    bool is_read = pe_read_headers(image, (const void *)base, HEADER_BYTES, PE_AS_LOADED);
    image->size = image->image_size;
    return is_read;
}

// False if no module holds that address. One system call.
bool loaded_image_at(uint64_t address, struct pe_image *image);
