#include "record/stacks/code_mapping.h"

#include "base/memory.h"
#include "record/linux/stacks/mapped_files.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool code_mapping_is_vdso(const struct code_mapping *mapping) {
    return strcmp(mapping->path, "[vdso]") == 0;
}

bool code_mapping_has_file(const struct code_mapping *mapping) {
    const char *path = mapping->path;
    return code_mapping_is_vdso(mapping) ||
           (path[0] == '/' && path[1] != '/' && strcmp(path, "/dev/zero (deleted)") != 0 &&
            strcmp(path, "/anon_hugepage (deleted)") != 0);
}

bool code_mapping_is_jitdump(const struct code_mapping *mapping) {
    return fnmatch("jit-*.dump*", basename(mapping->path), 0) == 0;
}

// A runtime that never has code both writable and executable maps such a file twice.
bool code_mapping_may_be_generated(const struct code_mapping *mapping) {
    return !mapping->build_id.text[0] &&
           (code_mapping_is_jitdump(mapping) || fnmatch("/memfd:*", mapping->path, 0) == 0 ||
            fnmatch("/dev/shm/*", mapping->path, 0) == 0);
}

char *code_mapping_module_path(const struct code_mapping *mapping) {
    static const char suffix[] = " (deleted)";
    size_t length = strlen(mapping->path), suffix_length = strlen(suffix);
    if (length > suffix_length && strcmp(mapping->path + length - suffix_length, suffix) == 0)
        length -= suffix_length;
    return string_copy_bytes(mapping->path, length);
}

const char *code_mapping_known_build(const struct code_mapping *mapping) {
    if (code_mapping_is_vdso(mapping))
        return mapping->start > UINT32_MAX ? "64-bit" : "32-bit";
    return mapping->build_id.text[0] ? mapping->build_id.text : NULL;
}

struct code_mapping code_mapping_described(uint32_t pid, const char *path, const char *build_id,
                                           const char *inode_and_time) {
    char *resolved = realpath(path, NULL);
    struct code_mapping mapping = {
        .pid = pid, .start = UINT64_MAX, .path = resolved ? resolved : string_copy(path)};
    snprintf(mapping.build_id.text, sizeof mapping.build_id.text, "%s", build_id);
    uint64_t modified_ns;
    struct stat status;
    // Without a build id, a file that was written over in place is told by its time.
    if (sscanf(inode_and_time, "%" SCNx64 ":%" SCNx64, &mapping.inode, &modified_ns) == 2 &&
        stat(mapping.path, &status) == 0 &&
        (uint64_t)(status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec) != modified_ns)
        mapping.age_ns = INT64_MAX / 2;
    return mapping;
}
