// Finds the frame description (FDE) of a function in a module's .eh_frame.
// Addresses are whatever the table's bytes are given: those of the file, or those of a process.
#pragma once

#include "unwind/cfi_reader.h"
#include "unwind/rule.h"

// Both are offsets from the table's `index_base`, as in .eh_frame_hdr.
struct unwind_index_entry {
    int32_t function, description;
};

// Borrows its memory, and is only read, so threads may share it.
struct unwind_table {
    struct unwind_bytes frames; // .eh_frame; may run on past the section's terminator
    const void *index;          // entries sorted by function; if NULL, `frames` is scanned
    uint64_t index_count, index_base;
    uint64_t entry_point; // of the module, or 0
    // Copies some of the module's code, or gives false. May be NULL.
    bool (*read_code)(const void *source, uint64_t address, uint8_t *code, size_t size);
    const void *code_source;
    // For a language with tables of its own: UNWIND_RULE_UNKNOWN where they have none. May be NULL.
    union unwind_rule (*find_rule)(const void *source, uint64_t address);
    const void *rule_source;
};

// An FDE, with what its common entry (CIE) says.
struct unwind_function {
    uint64_t start, size;
    uint64_t code_alignment, data_alignment;
    uint64_t return_register;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
    struct cfi_reader common_instructions, instructions;
};

// Takes the index, if there is one, and `frames.address` from .eh_frame_hdr. The caller then
// supplies the data and size of `frames`.
bool unwind_table_read_header(struct unwind_table *table, struct unwind_bytes header);

// For a module without that header: writes up to `capacity` entries relative to `frames.address`,
// for the caller to sort. Returns how many there are in all.
size_t unwind_table_list(const struct unwind_table *table, struct unwind_index_entry *entries,
                         size_t capacity);

bool unwind_table_find(const struct unwind_table *table, uint64_t address,
                       struct unwind_function *function);

// For an address that no FDE covers: the end of the last function before it, or 0.
uint64_t unwind_table_gap_start(const struct unwind_table *table, uint64_t address);

uint64_t cfi_pointer(struct cfi_reader *reader, uint8_t encoding);
