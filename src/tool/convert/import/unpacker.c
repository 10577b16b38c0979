#include "convert/import/unpacker.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum { INPUT_BYTES = 128 << 10, GZIP_WINDOW = MAX_WBITS + 16 };

struct unpacker {
    FILE *file;
    const char *path;
    // Moves some of `in` to `out`. Returns what is wrong with the data, or NULL.
    const char *(*step)(struct unpacker *unpacker, ZSTD_outBuffer *out);
    ZSTD_inBuffer in;
    uint64_t bytes_before; // of the file, before `in`
    bool is_inside_stream;
    z_stream gzip;
    ZSTD_DCtx *zstd;
    uint8_t input[INPUT_BYTES];
};

static const char *copy_plain(struct unpacker *unpacker, ZSTD_outBuffer *out) {
    size_t size = min_u64(unpacker->in.size - unpacker->in.pos, out->size - out->pos);
    memcpy((char *)out->dst + out->pos, unpacker->input + unpacker->in.pos, size);
    unpacker->in.pos += size;
    out->pos += size;
    return NULL;
}

// A gzip file may have several members, and padding after them.
static const char *unpack_gzip(struct unpacker *unpacker, ZSTD_outBuffer *out) {
    z_stream *gzip = &unpacker->gzip;
    ZSTD_inBuffer *in = &unpacker->in;
    while (!unpacker->is_inside_stream && in->pos < in->size && !unpacker->input[in->pos])
        in->pos++;
    if (!unpacker->is_inside_stream && in->pos == in->size)
        return NULL;
    gzip->next_in = unpacker->input + in->pos;
    gzip->avail_in = (uInt)(in->size - in->pos);
    gzip->next_out = (Bytef *)out->dst + out->pos;
    gzip->avail_out = (uInt)(out->size - out->pos);
    int status = inflate(gzip, Z_NO_FLUSH);
    in->pos = in->size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    unpacker->is_inside_stream = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(gzip);
    return status == Z_OK || status == Z_BUF_ERROR ? NULL : gzip->msg ? gzip->msg : zError(status);
}

static const char *unpack_zstd(struct unpacker *unpacker, ZSTD_outBuffer *out) {
    if (!unpacker->is_inside_stream && unpacker->in.pos == unpacker->in.size)
        return NULL;
    size_t status = ZSTD_decompressStream(unpacker->zstd, out, &unpacker->in);
    unpacker->is_inside_stream = status != 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

static void refill(struct unpacker *unpacker) {
    unpacker->bytes_before += unpacker->in.size;
    unpacker->in =
        (ZSTD_inBuffer){unpacker->input, fread(unpacker->input, 1, INPUT_BYTES, unpacker->file), 0};
}

// A skippable frame may come first.
static bool starts_like_zstd(const uint8_t *bytes) {
    return memcmp(bytes, "\x28\xb5\x2f\xfd", 4) == 0 ||
           (bytes[0] >> 4 == 5 && memcmp(bytes + 1, "\x2a\x4d\x18", 3) == 0);
}

static void choose_step(struct unpacker *unpacker) {
    refill(unpacker);
    unpacker->step = copy_plain;
    if (memcmp(unpacker->input, "\x1f\x8b", 2) == 0) {
        inflateInit2(&unpacker->gzip, GZIP_WINDOW);
        unpacker->step = unpack_gzip;
    } else if (starts_like_zstd(unpacker->input)) {
        unpacker->zstd = ZSTD_createDCtx();
        unpacker->step = unpack_zstd;
    }
}

struct unpacker *unpacker_open(FILE *file, const char *path) {
    struct unpacker *unpacker = memory_zeroed(1, sizeof *unpacker);
    unpacker->file = file;
    unpacker->path = path;
    return unpacker;
}

bool unpacker_read(struct unpacker *unpacker, void *buffer, size_t *size, struct error *error) {
    ZSTD_outBuffer out = {buffer, *size, 0};
    if (!unpacker->step)
        choose_step(unpacker);
    for (bool has_ended = false; out.pos < out.size && !has_ended;) {
        if (unpacker->in.pos == unpacker->in.size)
            refill(unpacker);
        if (ferror(unpacker->file))
            return error_set_errno(error, "cannot read %s", unpacker->path);
        size_t before = out.pos;
        const char *fault = unpacker->step(unpacker, &out);
        if (fault)
            return error_set(error, "%s: cannot decompress it near byte %" PRIu64 ": %s",
                             unpacker->path, unpacker->bytes_before + unpacker->in.pos, fault);
        has_ended = !unpacker->in.size && out.pos == before;
    }
    *size = out.pos;
    return true;
}

bool unpacker_is_cut(const struct unpacker *unpacker) {
    return unpacker->is_inside_stream;
}

void unpacker_close(struct unpacker *unpacker) {
    if (unpacker->step == unpack_gzip)
        inflateEnd(&unpacker->gzip);
    ZSTD_freeDCtx(unpacker->zstd);
    free(unpacker);
}
