// The formats are those of Linux's tools/perf/Documentation: jit-interface.txt and
// jitdump-specification.txt.
#include "symbols/jit_symbols.h"

#include "base/bytes.h"
#include "base/numbers.h"

#include <ctype.h>

enum { PAGE_BITS = 12, LARGEST_FUNCTION = 16 << 20, MOST_LINKS = 8 << 20, LONGEST_NAME = 4096 };
enum { DUMP_MAGIC = 0x4a695444, HEADER_BYTES = 40, RECORD_HEAD_BYTES = 16, USES_TICKS = 1 };
enum { CODE_LOAD, CODE_MOVE, CODE_DEBUG_INFO };

static void add_function(struct jit_symbols *symbols, struct jit_function function) {
    if (!function.size || function.size > LARGEST_FUNCTION ||
        function.start > UINT64_MAX - function.size || symbols->links.count > MOST_LINKS)
        return;
    ARRAY_PUSH(&symbols->functions, function);
    uint64_t last = (function.start + function.size - 1) >> PAGE_BITS;
    for (uint64_t page = function.start >> PAGE_BITS; page <= last; page++) {
        ARRAY_PUSH(&symbols->links,
                   (struct jit_link){symbols->functions.count,
                                     map_get(&symbols->newest_links_by_page, page)});
        map_put(&symbols->newest_links_by_page, page, symbols->links.count);
    }
}

static const char *keep(struct jit_symbols *symbols, const char *text, size_t length) {
    length = strnlen(text, min_u64(length, LONGEST_NAME));
    return interner_text(&symbols->strings, interner_add(&symbols->strings, text, length));
}

// A number in hexadecimal, with or without "0x", and the blanks after it. 0 if that is not there.
static uint64_t take_number(const char **at, const char *end) {
    uint64_t number = 0;
    *at += end - *at > 2 && (*at)[0] == '0' && tolower((unsigned char)(*at)[1]) == 'x' ? 2 : 0;
    for (; *at < end && isxdigit((unsigned char)**at); ++*at)
        number = number << 4 | (uint64_t)(**at <= '9' ? **at - '0' : (**at | 0x20) - 'a' + 10);
    const char *blanks = *at;
    while (*at < end && isblank((unsigned char)**at))
        ++*at;
    return *at > blanks ? number : 0;
}

size_t jit_symbols_read_map(struct jit_symbols *symbols, const void *bytes, size_t size,
                            struct jit_times times) {
    const char *line = bytes, *limit = line + size;
    for (const char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
        struct jit_function function = {.since_ns = times.written_ns};
        function.start = take_number(&line, end);
        function.size = take_number(&line, end);
        size_t length = (size_t)(end - line) - (end > line && end[-1] == '\r');
        if (function.start && function.size && length) {
            function.name = keep(symbols, line, length);
            add_function(symbols, function);
        }
    }
    return (size_t)(line - (const char *)bytes);
}

static uint64_t take(struct byte_reader *reader, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = read_bytes(reader, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

// Node at times writes a stray object's bytes for a file's name.
static bool has_control_character(const char *text) {
    while (*text && !iscntrl((unsigned char)*text))
        text++;
    return *text;
}

static void read_lines(struct jit_symbols *symbols, struct byte_reader *record) {
    symbols->lines.count -= symbols->pending_lines;
    symbols->pending_lines = 0;
    symbols->pending_start = take(record, 8);
    const char *file = "";
    bool is_sound = true;
    for (uint64_t count = take(record, 8); count--; symbols->pending_lines++) {
        uint64_t address = take(record, 8), line = take(record, 4);
        take(record, 4); // the column
        const char *name = read_string(record);
        if (record->failed || address - symbols->pending_start > LARGEST_FUNCTION) {
            is_sound = false;
            break;
        }
        if (strcmp(name, "\xff") != 0) // the same as before
            file = has_control_character(name) ? "" : keep(symbols, name, strlen(name));
        ARRAY_PUSH(&symbols->lines,
                   (struct jit_line){address - symbols->pending_start, file, (uint32_t)line});
    }
    // Some releases of V8 write garbage for a path, and a NUL in that puts the rest out of step.
    if (!is_sound || byte_reader_left(record) >= sizeof(uint64_t)) {
        symbols->lines.count -= symbols->pending_lines;
        symbols->pending_lines = 0;
    }
}

static void read_load(struct jit_symbols *symbols, struct byte_reader *record, int64_t time_ns) {
    struct jit_function function = {.since_ns = time_ns};
    read_bytes(record, 16); // the pid, the tid and the address again
    function.start = take(record, 8);
    function.size = take(record, 8);
    take(record, 8); // its number
    const char *name = read_string(record);
    if (record->failed || !*name)
        return;
    function.name = keep(symbols, name, strlen(name));
    if (byte_reader_left(record) >= function.size)
        function.code_at = symbols->read_bytes - byte_reader_left(record);
    if (function.start == symbols->pending_start) {
        function.first_line = symbols->lines.count - symbols->pending_lines;
        function.line_count = symbols->pending_lines;
        symbols->pending_lines = 0;
    }
    add_function(symbols, function);
}

static void read_move(struct jit_symbols *symbols, struct byte_reader *record, int64_t time_ns) {
    read_bytes(record, 16);
    const struct jit_function *old = jit_symbols_find(symbols, take(record, 8), time_ns).function;
    uint64_t start = take(record, 8);
    if (record->failed || !old)
        return;
    struct jit_function moved = *old;
    moved.start = start;
    moved.since_ns = time_ns;
    add_function(symbols, moved);
}

static void read_record(struct jit_symbols *symbols, struct byte_reader record,
                        struct jit_times times) {
    uint64_t kind = take(&record, 4);
    take(&record, 4);
    int64_t time_ns = (int64_t)(take(&record, 8) + (uint64_t)times.monotonic_offset_ns);
    if (symbols->has_own_clock || time_ns > times.now_ns)
        time_ns = times.written_ns;
    if (kind == CODE_LOAD)
        read_load(symbols, &record, time_ns);
    else if (kind == CODE_MOVE)
        read_move(symbols, &record, time_ns);
    else if (kind == CODE_DEBUG_INFO)
        read_lines(symbols, &record);
}

size_t jit_symbols_read_dump(struct jit_symbols *symbols, const void *bytes, size_t size,
                             struct jit_times times) {
    size_t used = 0;
    while (!symbols->is_damaged) {
        struct byte_reader head = byte_reader_of((const char *)bytes + used, size - used);
        uint64_t first = take(&head, 4), second = take(&head, 4);
        uint64_t length = symbols->has_header ? second : take(&head, 4);
        if (head.failed)
            return used;
        symbols->is_damaged = symbols->has_header ? length < RECORD_HEAD_BYTES
                                                  : length < HEADER_BYTES || first != DUMP_MAGIC;
        if (symbols->is_damaged)
            break;
        if (length > size - used)
            return used;
        symbols->read_bytes += length;
        if (symbols->has_header) {
            read_record(symbols, byte_reader_of((const char *)bytes + used, length), times);
        } else {
            read_bytes(&head, 20); // up to the flags
            symbols->has_own_clock = take(&head, 8) & USES_TICKS;
            symbols->has_header = true;
        }
        used += length;
    }
    return size;
}

struct jit_match jit_symbols_find(const struct jit_symbols *symbols, uint64_t address,
                                  int64_t time_ns) {
    struct jit_match match = {0};
    const struct jit_function *oldest = NULL, *later = NULL;
    for (uint32_t at = map_get(&symbols->newest_links_by_page, address >> PAGE_BITS); at;
         at = symbols->links.items[at - 1].next) {
        const struct jit_function *function =
            &symbols->functions.items[symbols->links.items[at - 1].function - 1];
        if (address - function->start >= function->size)
            continue;
        // Of several that were found at once, the last counts.
        oldest = oldest && oldest->since_ns == function->since_ns ? oldest : function;
        if (match.function)
            match.earlier += later->name != function->name || later->start != function->start;
        else if (function->since_ns <= time_ns)
            match.function = function;
        later = function;
    }
    match.function = match.function ? match.function : oldest;
    return match;
}

struct debug_frame jit_symbols_frame(const struct jit_symbols *symbols,
                                     const struct jit_function *function, uint64_t address) {
    struct debug_frame frame = {.name = function->name};
    for (uint32_t i = 0; i < function->line_count; i++) {
        const struct jit_line *line = &symbols->lines.items[function->first_line + i];
        if (i && line->offset > address - function->start)
            break;
        frame.file = line->file;
        frame.line = line->line;
    }
    return frame;
}

void jit_symbols_free(struct jit_symbols *symbols) {
    ARRAY_FREE(&symbols->functions);
    ARRAY_FREE(&symbols->lines);
    ARRAY_FREE(&symbols->links);
    map_free(&symbols->newest_links_by_page);
    interner_free(&symbols->strings);
}
