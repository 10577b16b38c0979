#include "symbols/demangling.h"

#include <stdlib.h>
#include <string.h>

bool symbol_is_mangled(const char *name) {
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

char *symbol_demangled(const char *name) {
    size_t length = strcspn(name, "@");
    char *bare = string_copy_bytes(name, length);
    char *plain = symbol_is_mangled(name) ? system_demangle(bare) : NULL;
    char *whole = string_format("%s%s", plain ? plain : bare, name + length);
    free(plain);
    free(bare);
    return whole;
}
