#include "symbols/elf/usdt_notes.h"

#include "base/bytes.h"
#include "base/numbers.h"

static int compare_notes(const void *first, const void *second) {
    return COMPARE(((const struct usdt_note *)first)->address,
                   ((const struct usdt_note *)second)->address);
}

// A note says where .stapsdt.base was at link time, since prelinking moves all but the notes.
struct usdt_notes usdt_notes_list(Elf *elf) {
    enum { NOTE_TYPE = 3 };
    struct usdt_notes notes = {0};
    GElf_Shdr header, base;
    GElf_Nhdr note;
    Elf_Scn *section =
        gelf_getclass(elf) == ELFCLASS64 ? elf_section_named(elf, ".note.stapsdt", &header) : NULL;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    bool has_base = data && elf_section_named(elf, ".stapsdt.base", &base);
    for (size_t at = 0, name_at, content_at;
         data && (at = gelf_getnote(data, at, &note, &name_at, &content_at));) {
        struct byte_reader reader =
            byte_reader_of((const char *)data->d_buf + content_at, note.n_descsz);
        struct {
            uint64_t address, base, semaphore;
        } places;
        const uint8_t *words = read_bytes(&reader, sizeof places);
        struct usdt_note found = {.provider = read_string(&reader)};
        found.name = read_string(&reader);
        found.operands = read_string(&reader);
        if (reader.failed || note.n_type != NOTE_TYPE)
            continue;
        memcpy(&places, words, sizeof places);
        uint64_t shift = has_base && places.base ? base.sh_addr - places.base : 0;
        found.address = places.address + shift;
        found.semaphore = places.semaphore ? places.semaphore + shift : 0;
        if (places.address) // or the linker has dropped its code
            ARRAY_PUSH(&notes, found);
    }
    ARRAY_SORT(&notes, compare_notes);
    return notes;
}

size_t usdt_operand_length(const char *operands) {
    size_t length = strcspn(operands, " [");
    return operands[length] == '[' && strchr(operands, ']')
               ? (size_t)(strchr(operands, ']') - operands) + 1
               : strcspn(operands, " ");
}
