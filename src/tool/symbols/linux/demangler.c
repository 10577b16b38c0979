#include "symbols/demangling.h"

#define HAVE_DECL_BASENAME 1 // or libiberty declares it in its own way
#include <demangle.h>

char *system_demangle(const char *name) {
    return cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
}
