#include "support.h"

#include "base/memory.h"
#include "base/new_file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void check_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

const char *file_holding(const void *data, size_t size) {
    static int descriptor;
    static char *path;
    if (!path) {
        descriptor = memfd_create("input", MFD_CLOEXEC);
        path = descriptor_path(descriptor);
    }
    CHECK(ftruncate(descriptor, (off_t)size) == 0);
    CHECK(!size || pwrite(descriptor, data, size, 0) == (ssize_t)size);
    return path;
}

uint8_t *exact_copy(const void *data, size_t size) {
    uint8_t *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

uint64_t read_fixed(struct byte_reader *input, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = read_bytes(input, size);
    while (bytes && size--)
        value = value << 8 | bytes[size];
    return value;
}
