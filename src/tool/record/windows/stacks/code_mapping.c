#include "record/stacks/code_mapping.h"

#include "base/memory.h"
#include "base/windows/path_forms.h"

#include <stdio.h>
#include <string.h>

bool code_mapping_has_file(const struct code_mapping *mapping) {
    return mapping->path[0];
}

bool code_mapping_may_be_generated(const struct code_mapping *mapping) {
    (void)mapping;
    return false;
}

// With forward slashes, so that every reader can find the file's name.
char *code_mapping_module_path(const struct code_mapping *mapping) {
    return path_with_slashes(mapping->path);
}

const char *code_mapping_known_build(const struct code_mapping *mapping) {
    return mapping->build_id.text[0] ? mapping->build_id.text : NULL;
}

struct code_mapping code_mapping_described(uint32_t pid, const char *path, const char *build_id,
                                           const char *inode_and_time) {
    (void)inode_and_time; // every PE file has a build id
    struct code_mapping mapping = {.pid = pid, .path = string_copy(path)};
    snprintf(mapping.build_id.text, sizeof mapping.build_id.text, "%s", build_id);
    return mapping;
}
