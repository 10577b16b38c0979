#include "symbols/windows/pe_symbolizer.h"

#include "symbols/pe_symbols.h"

struct symbolizer *symbolizer_open_pe(const struct pe_file *file, const char *path) {
    (void)path;
    struct symbol_table symbols = {0};
    symbol_table_add_pe(&symbols, file, "");
    return symbolizer_create(symbols, (struct debug_source){0});
}

// Windows has no list of the kernel's functions.
struct symbolizer *symbolizer_open_kernel(void) {
    return symbolizer_create((struct symbol_table){0}, (struct debug_source){0});
}
