#include "symbols/demangling.h"

#define HAVE_DECL_BASENAME 1 // or libiberty declares it in its own way
#include <demangle.h>
#include <stdlib.h>
#include <string.h>

bool symbol_is_mangled(const char *name) {
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

char *symbol_demangled(const char *name) {
    size_t length = strcspn(name, "@");
    char *bare = string_copy_bytes(name, length);
    char *plain =
        symbol_is_mangled(name) ? cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
    char *whole = string_format("%s%s", plain ? plain : bare, name + length);
    free(plain);
    free(bare);
    return whole;
}
