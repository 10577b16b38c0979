#pragma once

#include <link.h>
#include <string.h>

// The types of the notes whose owner is "weft". They are macros for the assembler's sake.
#define ELF_NOTE_OF_RENDEZVOUS 1
#define ELF_NOTE_OF_ATTACHMENT 2

static inline size_t elf_note_padded(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

// The content of a note of the segment whose bytes are at `notes`, or NULL.
static inline const char *elf_note_in(const ElfW(Phdr) * segment, const char *notes,
                                      const char *owner, uint32_t type, size_t *bytes) {
    size_t size = segment->p_type == PT_NOTE ? segment->p_memsz : 0;
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = elf_note_padded(at + sizeof *note + note->n_namesz, alignment);
        at = elf_note_padded(content + note->n_descsz, alignment);
        if (content + note->n_descsz <= size && note->n_type == type &&
            note->n_namesz == strlen(owner) + 1 && memcmp(note + 1, owner, note->n_namesz) == 0) {
            *bytes = note->n_descsz;
            return notes + content;
        }
    }
    return NULL;
}

// The same of a loaded module.
static inline const void *elf_note_find(const struct dl_phdr_info *module, const char *owner,
                                        uint32_t type, size_t *bytes) {
    const char *content = NULL;
    for (size_t i = 0; i < module->dlpi_phnum && !content; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        content = elf_note_in(segment, (const char *)(module->dlpi_addr + segment->p_vaddr), owner,
                              type, bytes);
    }
    return content;
}
