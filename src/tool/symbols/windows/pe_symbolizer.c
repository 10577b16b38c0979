#include "symbols/windows/pe_symbolizer.h"

#include "symbols/pe_symbols.h"
#include "symbols/windows/pdb.h"

// Microsoft's compiler exports C++ functions under names that start with a question mark.
static void undecorate_names(struct symbol_table *symbols) {
    ARRAY_EACH (range, &symbols->ranges) {
        const char *name = (const char *)symbols->names.items + range->value;
        char *plain = name[0] == '?' ? pdb_undecorated(name) : NULL;
        if (plain) {
            range->value = symbols->names.count;
            bytes_put_string(&symbols->names, plain);
        }
        free(plain);
    }
}

struct symbolizer *symbolizer_open_pe(const struct pe_file *file, const char *path) {
    struct symbol_table symbols = {0};
    symbol_table_add_pe(&symbols, file, "");
    undecorate_names(&symbols);
    return symbolizer_create(symbols, pdb_open(file, path));
}

// Windows has no list of the kernel's functions.
struct symbolizer *symbolizer_open_kernel(void) {
    return symbolizer_create((struct symbol_table){0}, (struct debug_source){0});
}
