// Stands in for libFuzzer in the ordinary builds: gives the target each file that is named.
#include "support.h"

#include <stdio.h>

static void replay(const char *path) {
    fprintf(stderr, "replaying %s\n", path);
    FILE *file = fopen(path, "rb");
    CHECK(file);
    struct bytes content = {0};
    uint8_t part[4096];
    for (size_t size; (size = fread(part, 1, sizeof part, file));)
        bytes_put(&content, part, size);
    CHECK(!ferror(file));
    fclose(file);
    uint8_t *input = exact_copy(content.items, content.count);
    LLVMFuzzerTestOneInput(input, content.count);
    free(input);
    ARRAY_FREE(&content);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        replay(argv[i]);
    fprintf(stderr, "replayed %d\n", argc - 1);
    return 0;
}
