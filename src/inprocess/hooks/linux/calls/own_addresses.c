#include "hooks/linux/calls/own_addresses.h"

#include "machine_code.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_SURVEYS = 64 };

// A bit for each byte of a module's code.
struct survey {
    uint64_t start, size;
    uint8_t *bits;
};

static struct survey surveys[MOST_SURVEYS];
static size_t count;

void own_addresses_forget(void) {
    for (; count; count--)
        syscall(SYS_munmap, surveys[count - 1].bits, surveys[count - 1].size / 8 + 1);
}

static void mark(struct survey *survey, uint64_t address) {
    uint64_t offset = address - survey->start;
    if (offset < survey->size)
        survey->bits[offset / 8] |= 1 << offset % 8;
}

static const struct survey *survey_of(const struct loaded *module, uint64_t start, uint64_t size) {
    for (size_t i = 0; i < count; i++)
        if (surveys[i].start == start)
            return &surveys[i];
    if (count == MOST_SURVEYS)
        own_addresses_forget();
    uint8_t *bits = (uint8_t *)syscall(SYS_mmap, NULL, size / 8 + 1, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, (off_t)0);
    if (bits == MAP_FAILED)
        return NULL;
    struct survey *survey = &surveys[count++];
    *survey = (struct survey){start, size, bits};
    const uint8_t *next = (const uint8_t *)start, *end = next + size;
    for (uint64_t address; (address = arch_next_taken_address(&next, end));)
        mark(survey, address);
    for (const ElfW(Rela) *pointer = module->relative.first; pointer < module->relative.end;
         pointer++)
        mark(survey, module->bias + (uint64_t)pointer->r_addend);
    return survey;
}

bool own_addresses_include(const struct loaded *module, uint64_t function) {
    const ElfW(Phdr) *code = loaded_code(module);
    const struct survey *survey =
        code ? survey_of(module, module->bias + code->p_vaddr, code->p_filesz) : NULL;
    uint64_t offset = survey ? function - survey->start : 0;
    return survey && offset < survey->size && survey->bits[offset / 8] >> offset % 8 & 1;
}
