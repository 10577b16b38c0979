#include "trace/function_code.h"

#include "base/memory.h"
#include "base/numbers.h"

// A text cannot hold a 0. These two bytes are rare in code, so it compresses nearly as well.
enum { FOR_ZERO = 0xd6, ESCAPE = 0xd7 };

void function_code_free(struct function_code *code) {
    ARRAY_FREE(&code->bytes);
    ARRAY_FREE(&code->frames);
    ARRAY_FREE(&code->lines);
    ARRAY_FREE(&code->names);
    interner_free(&code->strings);
}

static void put_escaped(struct bytes *out, const struct bytes *bytes) {
    ARRAY_EACH (byte, bytes) {
        if (*byte == FOR_ZERO || *byte == ESCAPE)
            ARRAY_PUSH(out, ESCAPE);
        ARRAY_PUSH(out, *byte ? *byte : FOR_ZERO);
    }
    ARRAY_PUSH(out, 0);
}

static struct bytes unescape(const char *text) {
    struct bytes bytes = {0};
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        ARRAY_PUSH(&bytes, *at == FOR_ZERO ? 0 : *at == ESCAPE && at[1] ? *++at : *at);
    return bytes;
}

static void put_sources(struct bytes *out, const struct function_code *code) {
    bytes_put_varint(out, code->frames.count);
    ARRAY_EACH (frame, &code->frames) {
        bytes_put_varint(out, frame->caller);
        bytes_put_varint(out, frame->call_line);
        bytes_put_string(out, frame->function);
        bytes_put_string(out, frame->file);
    }
    struct code_line last = {0};
    bytes_put_varint(out, code->lines.count);
    ARRAY_EACH (line, &code->lines) {
        bytes_put_varint(out, line->offset - last.offset);
        bytes_put_varint(out, zigzag_encode((int64_t)line->frame - last.frame));
        bytes_put_varint(out, zigzag_encode((int64_t)line->line - last.line));
        last = *line;
    }
    uint64_t address = 0;
    ARRAY_EACH (name, &code->names) {
        bytes_put_varint(out, name->address - address);
        bytes_put_string(out, name->name);
        address = name->address;
    }
}

struct trace_code function_code_pack(const struct function_code *code, struct bytes *room) {
    struct bytes sources = {0};
    put_sources(&sources, code);
    room->count = 0;
    put_escaped(room, &code->bytes);
    size_t middle = room->count;
    put_escaped(room, &sources);
    ARRAY_FREE(&sources);
    return (struct trace_code){.start = code->start,
                               .size = (uint32_t)code->bytes.count,
                               .machine = code->machine,
                               .bytes = (const char *)room->items,
                               .sources = (const char *)room->items + middle};
}

static void read_sources(struct byte_reader *in, struct function_code *code) {
    for (uint64_t count = read_varint(in); count-- && !in->failed;) {
        uint64_t caller = read_varint(in);
        struct code_frame frame = {.caller = caller <= code->frames.count ? (uint32_t)caller : 0,
                                   .call_line = (uint32_t)read_varint(in)};
        frame.function = interner_keep(&code->strings, read_string(in));
        frame.file = interner_keep(&code->strings, read_string(in));
        ARRAY_PUSH(&code->frames, frame);
    }
    struct code_line line = {0};
    for (uint64_t count = read_varint(in); count-- && !in->failed;) {
        line.offset += (uint32_t)read_varint(in);
        line.frame += (uint32_t)zigzag_decode(read_varint(in));
        line.line += (uint32_t)zigzag_decode(read_varint(in));
        if (line.frame <= code->frames.count)
            ARRAY_PUSH(&code->lines, line);
    }
    for (struct code_name name = {0}; byte_reader_left(in) && !in->failed;) {
        name.address += read_varint(in);
        name.name = interner_keep(&code->strings, read_string(in));
        ARRAY_PUSH(&code->names, name);
    }
}

struct function_code function_code_unpack(const struct trace_code *row) {
    struct function_code code = {
        .start = row->start, .machine = row->machine, .bytes = unescape(row->bytes)};
    code.bytes.count = min_u64(code.bytes.count, LARGEST_FUNCTION_CODE);
    struct bytes sources = unescape(row->sources);
    struct byte_reader in = byte_reader_of(sources.items, sources.count);
    read_sources(&in, &code);
    ARRAY_FREE(&sources);
    return code;
}

typedef ARRAY(struct trace_code) code_index;

static int compare_rows(const void *first, const void *second) {
    const struct trace_code *a = first, *b = second;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->start, b->start);
}

static void *create_index(struct trace *trace) {
    code_index *index = memory_zeroed(1, sizeof *index);
    for (uint32_t id = 1; id <= trace_last_id(trace, TRACE_CODE); id++)
        ARRAY_PUSH(index, *(const struct trace_code *)trace_definition(trace, TRACE_CODE, id));
    ARRAY_SORT(index, compare_rows);
    return index;
}

static void destroy_index(void *made) {
    ARRAY_FREE((code_index *)made);
    free(made);
}

const struct trace_code *trace_code_at(struct trace *trace, uint32_t module, uint64_t offset) {
    static const struct trace_derivation derivation = {create_index, destroy_index};
    const code_index *index = trace_derived(trace, &derivation);
    struct trace_code wanted = {.module = module, .start = offset};
    size_t next = PARTITION_POINT(i, 0, index->count, compare_rows(&index->items[i], &wanted) <= 0);
    const struct trace_code *row = next ? &index->items[next - 1] : NULL;
    return row && row->id && row->module == module && offset - row->start < row->size ? row : NULL;
}
