// Finds where a module's code may be entered. Any bytes that could lead somewhere count, which
// needs no decoding and misses none.
#include "base/numbers.h"
#include "machine_code.h"
#include "record/linux/patching/processor.h"
#include "record/linux/patching/x86_64/decoder.h"

void far_branches_visit(const uint8_t *code, size_t size, uint64_t address, branch_visitor *visit,
                        void *context) {
    for (size_t at = 1; at + WIRE_JUMP_BYTES <= size; at++) {
        if (code[at] != JUMP && code[at] != CALL && !(code[at - 1] == 0x0f && code[at] >> 4 == 8))
            continue;
        int32_t distance;
        memcpy(&distance, code + at + 1, sizeof distance);
        visit(context, address + at, address + at + WIRE_JUMP_BYTES + (uint64_t)(int64_t)distance);
    }
}

typedef ARRAY(uint64_t) address_list;

static void list_taken_addresses(const uint8_t *code, const GElf_Phdr *segment,
                                 address_list *taken) {
    const uint8_t *next = code;
    for (uint64_t found; (found = arch_next_taken_address(&next, code + segment->p_filesz));)
        ARRAY_PUSH(taken, found - (uintptr_t)code + segment->p_vaddr);
}

// A table of distances goes on for as long as they lead into the code. It may seem to run on
// through the tables behind it, so only so many entries of those are followed.
static void visit_tables(const uint8_t *data, const GElf_Phdr *segment, const address_list *taken,
                         const GElf_Phdr *text, branch_visitor *visit, void *context) {
    enum { BEYOND_NEXT_BYTES = 256 };
    uint64_t end = segment->p_vaddr + segment->p_filesz;
    for (size_t i = 0; i < taken->count; i++) {
        uint64_t table = taken->items[i];
        uint64_t limit =
            i + 1 < taken->count ? min_u64(taken->items[i + 1] + BEYOND_NEXT_BYTES, end) : end;
        int32_t distance;
        for (uint64_t at = table;
             at >= segment->p_vaddr && at < limit && limit - at >= sizeof distance;
             at += sizeof distance) {
            memcpy(&distance, data + (at - segment->p_vaddr), sizeof distance);
            if (table + (uint64_t)(int64_t)distance - text->p_vaddr >= text->p_memsz)
                break;
            visit(context, at, table + (uint64_t)(int64_t)distance);
        }
    }
}

// The addends of relocations are among the words.
static void visit_words(const uint8_t *data, const GElf_Phdr *segment, branch_visitor *visit,
                        void *context) {
    for (uint64_t word, at = -segment->p_vaddr % sizeof word; at + sizeof word <= segment->p_filesz;
         at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        visit(context, segment->p_vaddr + at, word);
    }
}

void computed_targets_visit(const struct elf_file *file, const GElf_Phdr *text, const uint8_t *code,
                            branch_visitor *visit, void *context) {
    address_list taken = {0};
    list_taken_addresses(code, text, &taken);
    ARRAY_SORT(&taken, compare_u64);
    size_t kept = 0;
    ARRAY_EACH (address, &taken)
        if (!kept || *address != taken.items[kept - 1])
            visit(context, 0, taken.items[kept++] = *address);
    taken.count = kept;
    ARRAY_EACH (segment, &file->segments) {
        uint8_t *data = segment->p_type == PT_LOAD
                            ? elf_file_read(file, segment->p_offset, segment->p_filesz)
                            : NULL;
        if (data) {
            visit_tables(data, segment, &taken, text, visit, context);
            visit_words(data, segment, visit, context);
        }
        free(data);
    }
    ARRAY_FREE(&taken);
}
