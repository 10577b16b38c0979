// weft.exe has no disassembler, by which to find the lines of instructions, so it stores no code.
#include "record/stacks/hot_code.h"

bool module_find_function(struct module *module, uint64_t offset, uint64_t *start, uint64_t *size) {
    (void)module, (void)offset;
    *start = *size = 0;
    return false;
}

bool module_read_function(struct module *module, uint64_t offset, struct function_code *code) {
    (void)module, (void)offset, (void)code;
    return false;
}
