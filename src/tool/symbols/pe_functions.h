// Where the functions of x64 Windows code start and end, by .pdata. It need not list a function
// that calls nothing and uses no stack, and lists some others in several parts.
#pragma once

#include "unwind/pe.h"

struct pe_function_part {
    uint32_t start, end;
    uint32_t function; // the start of the part at which the function is entered
};

// The part that holds the RVA, or else the next one. False if there is neither.
bool pe_function_part_from(const struct pe_image *image, uint32_t rva,
                           struct pe_function_part *part);
// The start of the function that holds `offset`, or `offset` itself if that is not known.
uint64_t pe_function_start(const struct pe_image *image, uint64_t offset);
