// What weft's preloaded libraries call of libc is libc's own code, whoever else defines the name.
//
// A sanitizer's strcmp crashes until the sanitizer has started, which calls malloc and so the
// hooks, and later it takes weft's memory for the program's. A program's own memcpy may emit
// events.
#pragma once

#include <link.h>

// Must come before those libraries call libc. The first call is made before there is a second
// thread, and the others do nothing.
void bind_imports(void);

// lookup.c: where a module's symbol leads.
void *symbol_address(const struct link_map *module, const ElfW(Sym) * symbol);
