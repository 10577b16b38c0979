#include "record/stacks/module_code.h"

#include <string.h>

void module_code_free(struct module_code *code) {
    if (code->close_rule_source)
        code->close_rule_source((void *)code->table.rule_source);
    free(code->frames);
    free(code->index);
    symbol_table_free(&code->thread_entries);
    symbol_table_free(&code->weft_functions);
    *code = (struct module_code){0};
}

bool module_code_is_wefts(const struct module_code *code, uint64_t offset) {
    return code->uses_weft && symbol_table_find(&code->weft_functions, offset);
}

bool module_code_is_weft_name(const struct module_code *code, const char *function) {
    return code->uses_weft && function &&
           strncmp(function, WEFT_FUNCTION_PREFIX, strlen(WEFT_FUNCTION_PREFIX)) == 0;
}
