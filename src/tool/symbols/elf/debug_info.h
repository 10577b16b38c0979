// What DWARF says of an address: its function, the calls inlined there, and their lines.
#pragma once

#include "base/bytes.h"
#include "symbols/debug_frames.h"

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct debug_info;

// Reads all debug sections of `elf`, which must outlive the result. NULL if it has none.
// `path` is where the file is, and `code_start` the lowest address of the module's code.
struct debug_info *debug_info_open(Elf *elf, const char *path, uint64_t code_start);
void debug_info_close(struct debug_info *info); // takes NULL too

// Appends the frames, innermost first; none if no compilation unit has the address.
void debug_info_find(struct debug_info *info, uint64_t address, struct debug_frames *frames);
// Whether some of it is in .dwo files.
bool debug_info_is_split(const struct debug_info *info);

// A section of weft's own, which spares debug_info_open() reading the start of every unit.
#define DEBUG_UNITS_SECTION ".weft_units"
void debug_info_list_units(const struct debug_info *info, struct bytes *section);
