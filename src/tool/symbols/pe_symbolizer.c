#include "symbols/pe_symbolizer.h"

#include "symbols/pdb.h"
#include "symbols/pe_dwarf.h"
#include "symbols/pe_symbols.h"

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
    return symbolizer_create(symbols,
                             pe_has_dwarf(file) ? pe_dwarf_open(file) : pdb_open(file, path));
}
