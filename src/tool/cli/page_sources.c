#include "cli/page_sources.h"

#include "analysis/cpu/hot_files.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/page_contents.h"
#include "server/source_files.h"

#include <zstd.h>

enum { MOST_FILES = 100, MOST_BYTES = 32 << 20, PACKING_LEVEL = 9 };

static void pack(const char *name, const struct source_file *file, struct bytes *out) {
    size_t size = strlen(file->text), room = ZSTD_compressBound(size);
    uint8_t *packed = memory_resize(NULL, room, 1);
    size_t packed_size = ZSTD_compress(packed, room, file->text, size, PACKING_LEVEL);
    if (ZSTD_isError(packed_size)) // with that much room, only for want of memory
        memory_fail();
    packed_source_write(out,
                        &(struct packed_source){name, file->modified_s, size, packed_size, packed});
    free(packed);
}

void page_sources_pack(struct trace *trace, const char *const *folders, struct bytes *out) {
    struct hot_files hot = hot_files_compute(trace);
    size_t included = 0, cooler = 0, bytes = 0;
    const char *hottest_missing = NULL;
    ARRAY_EACH (each, &hot) {
        struct source_file file;
        struct error error;
        if (!source_file_read(folders, each->name, &file, &error)) {
            hottest_missing = hottest_missing ? hottest_missing : each->name;
            continue;
        }
        size_t size = strlen(file.text);
        if (included < MOST_FILES && bytes + size <= MOST_BYTES) {
            pack(each->name, &file, out);
            text_say("included %s%s%s (%s)", each->name, *file.moved_to ? ", found at " : "",
                     file.moved_to, format_size(size).text);
            included++;
            bytes += size;
        } else {
            cooler++;
        }
        free(file.text);
    }
    if (cooler)
        text_say("left out %zu of the source files: a page takes the hottest %d, up to %s", cooler,
                 MOST_FILES, format_size(MOST_BYTES).text);
    if (hottest_missing)
        text_say("did not find %zu of the source files, such as %s: --source DIR adds a folder",
                 hot.count - included - cooler, hottest_missing);
    if (!hot.count)
        text_say("the trace names no source files: was the program built with -g?");
    ARRAY_FREE(&hot);
}
