#include "symbols/demangling.h"

// The C++ library's. MinGW has no libiberty.
char *cxa_demangle(const char *name, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

char *system_demangle(const char *name) {
    return cxa_demangle(name, NULL, NULL, NULL);
}
