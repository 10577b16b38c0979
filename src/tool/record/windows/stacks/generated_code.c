// Runtimes on Windows write no files of names.
#include "record/stacks/generated_code.h"

struct generated_code *generated_code_create(uint32_t pid) {
    (void)pid;
    return NULL;
}

void generated_code_destroy(struct generated_code *code) {
    (void)code;
}

void generated_code_inherit(struct generated_code *code, struct generated_code *parent) {
    (void)code, (void)parent;
}

void generated_code_see_mapping(struct generated_code *code, const struct code_mapping *mapping) {
    (void)code, (void)mapping;
}

uint64_t generated_code_offset(struct generated_code *code, uint64_t address, int64_t time_ns) {
    (void)code, (void)time_ns;
    return address;
}

struct symbolizer *generated_code_symbolizer(struct generated_code *code) {
    (void)code;
    return NULL;
}

struct generated_outcome generated_code_end(struct generated_code *code) {
    (void)code;
    return (struct generated_outcome){0};
}
