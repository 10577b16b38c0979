// A hash of the sections that a module loads, which strip leaves as they are. It ties a stripped
// file to the one with its symbols where no build id does.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Zero-initialised it is empty, and matches nothing.
struct fingerprint {
    char text[33]; // in hexadecimal
};

// Add the sections in the order of their addresses.
void fingerprint_add(struct fingerprint *fingerprint, uint64_t address, const void *bytes,
                     size_t size);
