#include "symbols/pe_functions.h"

#include "base/array.h"

enum { ENTRY_END = 4, ENTRY_INFO = 8, ENTRY_BYTES = 12 };
enum { INFO_CODE_COUNT = 2, INFO_BYTES = 4, INFO_IS_CHAINED = 4 << 3, LONGEST_CHAIN = 32 };

// The entry that this one continues, or NULL.
static const uint8_t *earlier_entry(const struct pe_image *image, const uint8_t *entry) {
    uint32_t rva = pe_u32(entry + ENTRY_INFO);
    if (rva & 1)
        return pe_bytes_at(image, rva - 1, ENTRY_BYTES);
    const uint8_t *info = pe_bytes_at(image, rva, INFO_BYTES);
    if (!info || !(info[0] & INFO_IS_CHAINED))
        return NULL;
    uint32_t code_bytes = (info[INFO_CODE_COUNT] + 1U) / 2 * sizeof(uint32_t);
    return pe_bytes_at(image, rva + INFO_BYTES + code_bytes, ENTRY_BYTES);
}

bool pe_function_part_from(const struct pe_image *image, uint32_t rva,
                           struct pe_function_part *part) {
    struct pe_range directory = pe_directory(image, PE_EXCEPTIONS);
    const uint8_t *entries = pe_bytes_at(image, directory.rva, directory.size);
    if (!entries || image->machine != PE_MACHINE_X86_64)
        return false;
    size_t count = directory.size / ENTRY_BYTES;
    size_t low = PARTITION_POINT(i, 0, count, pe_u32(entries + i * ENTRY_BYTES + ENTRY_END) <= rva);
    if (low == count)
        return false;
    const uint8_t *entry = entries + low * ENTRY_BYTES;
    *part = (struct pe_function_part){.start = pe_u32(entry), .end = pe_u32(entry + ENTRY_END)};
    for (int link = 0; entry && link < LONGEST_CHAIN; link++, entry = earlier_entry(image, entry))
        part->function = pe_u32(entry);
    return true;
}

uint64_t pe_function_start(const struct pe_image *image, uint64_t offset) {
    struct pe_function_part part;
    return offset <= UINT32_MAX && pe_function_part_from(image, (uint32_t)offset, &part) &&
                   part.start <= offset
               ? part.function
               : offset;
}
