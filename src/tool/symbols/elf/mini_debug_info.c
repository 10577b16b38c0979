#include "symbols/elf/mini_debug_info.h"

#include "symbols/elf/elf_file.h"
#include "symbols/elf/elf_symbols.h"

#include <lzma.h>

enum { STEP_BYTES = 256 << 10, MOST_BYTES = 256 << 20 };

// Empty if it is damaged or too large.
static struct bytes unpack(const Elf_Data *packed) {
    struct bytes bytes = {0};
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret result = lzma_stream_decoder(&stream, MOST_BYTES, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    while (result == LZMA_OK && bytes.count < MOST_BYTES) {
        ARRAY_RESERVE(&bytes, bytes.count + STEP_BYTES);
        stream.next_out = bytes.items + bytes.count;
        stream.avail_out = STEP_BYTES;
        result = lzma_code(&stream, LZMA_FINISH);
        bytes.count += STEP_BYTES - stream.avail_out;
    }
    lzma_end(&stream);
    if (result != LZMA_STREAM_END)
        ARRAY_FREE(&bytes);
    return bytes;
}

void symbol_table_add_mini_debug_info(struct symbol_table *table, Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".gnu_debugdata", &header);
    Elf_Data *packed = section ? elf_rawdata(section, NULL) : NULL;
    if (!packed || !packed->d_buf)
        return;
    struct bytes image = unpack(packed);
    Elf *inner = image.count ? elf_memory((char *)image.items, image.count) : NULL;
    if (inner)
        symbol_table_add_all(table, inner);
    elf_end(inner);
    ARRAY_FREE(&image);
}
