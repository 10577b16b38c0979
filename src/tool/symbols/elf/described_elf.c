#include "symbols/elf/described_elf.h"

#include "symbols/elf/debug_file.h"

struct described_elf described_elf_open(const struct elf_file *file, const char *path) {
    struct described_elf described = {.elf = elf_file_begin(file)};
    char *debug_path = NULL;
    if (described.elf &&
        (described.debug_file = debug_file_find(file, described.elf, path, &debug_path)))
        described.debug = elf_file_begin(described.debug_file);
    free(debug_path);
    return described;
}

void described_elf_close(struct described_elf *described) {
    elf_end(described->debug);
    elf_file_close(described->debug_file);
    elf_end(described->elf);
}

bool described_elf_add_functions(const struct described_elf *described,
                                 struct elf_functions *functions) {
    if (elf_functions_add(functions, described->elf, SHT_SYMTAB) ||
        (described->debug && elf_functions_add(functions, described->debug, SHT_SYMTAB)))
        return true;
    elf_functions_add(functions, described->elf, SHT_DYNSYM);
    return false;
}
