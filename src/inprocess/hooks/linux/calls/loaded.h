// The modules that the loader has mapped, and their dynamic symbols.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct relocations {
    ElfW(Rela) * first, *end;
};

// A symbol as a caller asks for it. Without a version it is the default one.
struct reference {
    const char *name, *version;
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
// What one of the module's relocations asks for.
struct reference loaded_reference(const struct loaded *module, const ElfW(Rela) * relocation);
// NULL unless the module defines that symbol, or defines it as a function.
const ElfW(Sym) * loaded_symbol(const struct loaded *module, struct reference wanted);
const ElfW(Sym) * loaded_function(const struct loaded *module, struct reference wanted);
// The address of a function's default version, or 0.
static inline uint64_t loaded_export(const struct loaded *module, const char *name) {
    const ElfW(Sym) *symbol = loaded_function(module, (struct reference){.name = name});
    return symbol ? module->bias + symbol->st_value : 0;
}
// The first module that defines that function and is not one of weft's, or NULL.
const struct loaded *loaded_definer(struct reference wanted);
// Writes a word of the module, whatever the protection of its page. False if that is refused.
bool loaded_write(const struct loaded *module, void *place, uint64_t value);
// The first segment of readable code, or NULL.
const ElfW(Phdr) * loaded_code(const struct loaded *module);

// Of the module at that address, or "". Safe anywhere.
const char *loaded_name_at(uint64_t address);

#pragma GCC visibility pop
