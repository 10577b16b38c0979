// The modules that the loader has mapped, and their dynamic symbols.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct relocations {
    ElfW(Rela) * first, *end;
};

struct loaded {
    const char *name; // without its folder
    uint64_t bias, start, end;
    const ElfW(Phdr) * segments, *segments_end;
    const ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Dyn) * dynamic;
    struct relocations calls, data, relative;
    bool is_program, is_wefts, is_gl;
    bool is_patched;
};

// Runs `work` while no module can come or go and no other thread does such work.
// The functions below are for there alone.
void loaded_hold(void (*work)(void *context), void *context);

// In the order of loading. NULL past the last.
struct loaded *loaded_module(size_t index);
// NULL if no module holds that address.
const struct loaded *loaded_module_at(uint64_t address);
// NULL unless the module defines a symbol of that name, or a function.
const ElfW(Sym) * loaded_symbol(const struct loaded *module, const char *name);
const ElfW(Sym) * loaded_function(const struct loaded *module, const char *name);
// That function's address, or 0.
static inline uint64_t loaded_export(const struct loaded *module, const char *name) {
    const ElfW(Sym) *symbol = loaded_function(module, name);
    return symbol ? module->bias + symbol->st_value : 0;
}
// The first module that does so and is not one of weft's, or NULL.
const struct loaded *loaded_definer(const char *name);
// Writes a word of the module, whatever the protection of its page. False if that is refused.
bool loaded_write(const struct loaded *module, void *place, uint64_t value);
// The first segment of readable code, or NULL.
const ElfW(Phdr) * loaded_code(const struct loaded *module);

// Of the module at that address, or "". Safe anywhere.
const char *loaded_name_at(uint64_t address);

#pragma GCC visibility pop
