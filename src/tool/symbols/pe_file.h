// A copy in memory of a Windows executable or library, on any system. It needs the file no more.
#pragma once

#include "base/bytes.h"
#include "symbols/build_id.h"
#include "symbols/fingerprint.h"
#include "unwind/pe.h"

enum { COFF_SYMBOL_BYTES = 18 };

enum pe_parts {
    PE_PARTS_HEADERS,
    PE_PARTS_CODE, // also COFF's tables, and all sections but resources and the discardable ones
    PE_PARTS_ALL,
};

struct pe_file {
    struct pe_image image; // laid out as if loaded; what was not read is zero or beyond its size
    struct build_id build_id;
    struct bytes symbols, strings; // COFF's; either may be empty
};

// NULL unless that is a whole PE32+ file. Takes over the descriptor, and closes it. Takes -1 too.
struct pe_file *pe_file_read(int fd, enum pe_parts parts);
void pe_file_free(struct pe_file *file); // takes NULL too

// Whether a PE file's build id is that of a CodeView record, and so outlasts strip.
bool pe_build_id_is_lasting(const struct build_id *id);
// Empty if its build id is lasting. The file must have been read with its code.
struct fingerprint pe_file_fingerprint(const struct pe_file *file);

// "" if there is none at that offset.
const char *pe_file_string(const struct pe_file *file, uint64_t offset);
// Its whole name, which may lie in `section`.
const char *pe_file_section_name(const struct pe_file *file, const struct pe_section *section);
bool pe_file_find_section(const struct pe_file *file, const char *name, struct pe_section *section);
