// Reads a perf map, or with its magic number a jitdump, in two pieces as from a file that grows.
// Each line of the input also serves as a line of Lua.
#include "support.h"

#include "base/memory.h"
#include "symbols/jit_symbols.h"
#include "symbols/lua_definition.h"

enum { MOST_FUNCTIONS = 64 };

static size_t read_piece(struct jit_symbols *symbols, const uint8_t *data, size_t size,
                         bool is_dump, int64_t time_ns) {
    uint8_t *piece = exact_copy(data, size);
    size_t used = (is_dump ? jit_symbols_read_dump : jit_symbols_read_map)(
        symbols, piece, size, (struct jit_times){time_ns, time_ns, 0});
    free(piece);
    CHECK(used <= size);
    return used;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jit_symbols symbols = {0};
    bool is_dump = size >= 4 && memcmp(data, "DTiJ", 4) == 0;
    size_t used = read_piece(&symbols, data, size / 2, is_dump, 1);
    read_piece(&symbols, data + used, size - used, is_dump, INT64_MAX);
    for (size_t i = 0; i < symbols.functions.count && i < MOST_FUNCTIONS; i++) {
        uint64_t last = symbols.functions.items[i].start + symbols.functions.items[i].size - 1;
        const struct jit_function *found = jit_symbols_find(&symbols, last, 1).function;
        CHECK(found && last - found->start < found->size);
        struct debug_frame frame = jit_symbols_frame(&symbols, found, last);
        CHECK(strlen(frame.name) + (frame.file ? strlen(frame.file) : 0) <= 2 * size);
    }
    jit_symbols_free(&symbols);

    char *text = string_copy_bytes((const char *)data, size), *rest = text;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        free(lua_defined_name(line));
        lua_defines_argument(line);
    }
    free(text);
    return 0;
}
