#include "trace/amendment.h"

#include "base/numbers.h"
#include "trace/reader_internal.h"

// False if reading failed.
static bool copy_bytes(FILE *in, uint64_t size, FILE *out) {
    uint8_t buffer[64 << 10];
    for (size_t length; size && !ferror(out); size -= length) {
        length = fread(buffer, 1, min_u64(size, sizeof buffer), in);
        if (!length)
            return false;
        fwrite(buffer, 1, length, out);
    }
    return true;
}

static void write_blocks(const struct held_blocks *blocks, FILE *out) {
    ARRAY_EACH (block, blocks) {
        uint8_t header[BLOCK_HEADER_BYTES];
        if ((*block)->header.type == BLOCK_END)
            continue;
        block_header_encode(&(*block)->header, header);
        fwrite(header, 1, sizeof header, out);
        fwrite((*block)->payload, 1, (*block)->header.size, out);
    }
}

bool trace_copy_amended(struct trace *trace, const struct held_blocks *blocks, FILE *out,
                        const char *path, struct error *error) {
    uint64_t place = trace->amendment_offset;
    rewind(trace->file);
    bool is_read = copy_bytes(trace->file, place, out);
    write_blocks(blocks, out);
    if (!is_read || !copy_bytes(trace->file, trace->file_size - place, out))
        return error_set(error, "cannot read all of the trace");
    return (fflush(out) == 0 && !ferror(out)) || error_set_errno(error, "cannot write %s", path);
}
