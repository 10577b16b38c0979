#include "unwind/eh_frame.h"

#include "search/partition_point.h"

// DW_EH_PE_*: the low half of an encoding is a format, the high half what the value counts from.
enum {
    POINTER_WORD = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_ITSELF = 0x10,
    POINTER_FROM_HEADER = 0x30,
    POINTER_OMITTED = 0xff,
};

static uint64_t read_number(struct cfi_reader *reader, uint8_t encoding) {
    switch (encoding & POINTER_FORMAT) {
    case POINTER_WORD:
    case POINTER_U64:
    case POINTER_S64:
        return cfi_unsigned(reader, 8);
    case POINTER_ULEB:
        return cfi_uleb(reader);
    case POINTER_SLEB:
        return cfi_sleb(reader);
    case POINTER_U16:
        return cfi_unsigned(reader, 2);
    case POINTER_U32:
        return cfi_unsigned(reader, 4);
    case POINTER_S16:
        return (uint64_t)cfi_signed(reader, 2);
    case POINTER_S32:
        return (uint64_t)cfi_signed(reader, 4);
    default:
        reader->failed = true;
        return 0;
    }
}

uint64_t cfi_pointer(struct cfi_reader *reader, uint8_t encoding) {
    uint64_t here = reader->bytes.address + reader->position;
    uint64_t value = read_number(reader, encoding);
    uint8_t base = encoding & ~POINTER_FORMAT;
    if (base && base != POINTER_FROM_ITSELF)
        reader->failed = true;
    return base ? here + value : value;
}

// The body of the next CIE or FDE. Both readers fail at the terminator.
static struct cfi_reader take_entry(struct cfi_reader *frames) {
    uint64_t length = cfi_unsigned(frames, 4);
    if (length == UINT32_MAX)
        length = cfi_unsigned(frames, 8);
    if (!length)
        frames->failed = true;
    return cfi_take(frames, length);
}

static void read_augmentation(struct cfi_reader letters, struct cfi_reader data,
                              struct unwind_function *function) {
    for (;;) {
        switch (cfi_unsigned(&letters, 1)) {
        case 'R':
            function->pointer_encoding = cfi_unsigned(&data, 1);
            break;
        case 'P': // the personality routine
            read_number(&data, cfi_unsigned(&data, 1));
            break;
        case 'L': // the encoding of exception tables
            cfi_skip(&data, 1);
            break;
        case 'S':
            function->is_signal_frame = true;
            break;
        default:
            return;
        }
    }
}

static bool read_common_entry(struct cfi_reader frames, struct unwind_function *function) {
    struct cfi_reader entry = take_entry(&frames);
    uint64_t id = cfi_unsigned(&entry, 4), version = cfi_unsigned(&entry, 1);
    if (id != 0 || (version != 1 && version != 3))
        return false;
    struct cfi_reader letters = entry;
    while (cfi_unsigned(&entry, 1))
        continue;
    function->code_alignment = cfi_uleb(&entry);
    function->data_alignment = cfi_sleb(&entry);
    function->return_register = version == 1 ? cfi_unsigned(&entry, 1) : cfi_uleb(&entry);
    function->pointer_encoding = POINTER_WORD;
    function->is_signal_frame = false;
    uint64_t first_letter = cfi_unsigned(&letters, 1);
    function->has_augmentation_data = first_letter == 'z';
    if (function->has_augmentation_data)
        read_augmentation(letters, cfi_take(&entry, cfi_uleb(&entry)), function);
    function->common_instructions = entry;
    return !entry.failed && (!first_letter || function->has_augmentation_data);
}

// Moves `frames` past its next entry. False if that is no FDE, or a damaged one.
static bool read_function(struct cfi_reader *frames, struct unwind_function *function) {
    struct cfi_reader entry = take_entry(frames);
    uint64_t here = entry.position, back = cfi_unsigned(&entry, 4);
    if (!back || !read_common_entry(cfi_reader_at(frames->bytes, here - back), function))
        return false;
    function->start = cfi_pointer(&entry, function->pointer_encoding);
    function->size = read_number(&entry, function->pointer_encoding);
    if (function->has_augmentation_data)
        cfi_skip(&entry, cfi_uleb(&entry));
    function->instructions = entry;
    return !entry.failed;
}

bool unwind_table_read_header(struct unwind_table *table, struct unwind_bytes header) {
    struct cfi_reader reader = cfi_reader_at(header, 0);
    uint8_t version = cfi_unsigned(&reader, 1), frames_encoding = cfi_unsigned(&reader, 1);
    uint8_t count_encoding = cfi_unsigned(&reader, 1), index_encoding = cfi_unsigned(&reader, 1);
    table->frames.address = cfi_pointer(&reader, frames_encoding);
    table->index = NULL;
    if (version != 1 || reader.failed)
        return false;
    if (count_encoding == POINTER_OMITTED || index_encoding != (POINTER_FROM_HEADER | POINTER_S32))
        return true;
    table->index_count = cfi_pointer(&reader, count_encoding);
    table->index_base = header.address;
    uint64_t room = (header.size - reader.position) / sizeof(struct unwind_index_entry);
    if (!reader.failed && table->index_count <= room)
        table->index = header.data + reader.position;
    return true;
}

size_t unwind_table_list(const struct unwind_table *table, struct unwind_index_entry *entries,
                         size_t capacity) {
    size_t count = 0;
    for (struct cfi_reader frames = cfi_reader_at(table->frames, 0); cfi_has_more(&frames);) {
        uint64_t position = frames.position;
        struct unwind_function function;
        if (!read_function(&frames, &function) || !function.size)
            continue;
        int64_t offset = (int64_t)(function.start - table->frames.address);
        if (offset != (int32_t)offset || position > INT32_MAX)
            continue;
        if (count < capacity)
            entries[count] = (struct unwind_index_entry){(int32_t)offset, (int32_t)position};
        count++;
    }
    return count;
}

static struct unwind_index_entry index_entry(const struct unwind_table *table, uint64_t number) {
    struct unwind_index_entry entry;
    __builtin_memcpy(&entry, (const char *)table->index + number * sizeof entry, sizeof entry);
    return entry;
}

static bool read_if_it_covers(struct cfi_reader *frames, uint64_t address,
                              struct unwind_function *function) {
    return read_function(frames, function) && address - function->start < function->size;
}

// The last function that starts at the address or before.
static bool search_index(const struct unwind_table *table, uint64_t address,
                         struct unwind_function *function) {
    int64_t wanted = (int64_t)(address - table->index_base);
    size_t low =
        PARTITION_POINT(i, 0, table->index_count, index_entry(table, i).function <= wanted);
    if (!low)
        return false;
    uint64_t description = table->index_base + (uint64_t)index_entry(table, low - 1).description;
    struct cfi_reader frames = cfi_reader_at(table->frames, description - table->frames.address);
    return read_function(&frames, function);
}

bool unwind_table_find(const struct unwind_table *table, uint64_t address,
                       struct unwind_function *function) {
    if (table->index)
        return search_index(table, address, function) && address - function->start < function->size;
    for (struct cfi_reader frames = cfi_reader_at(table->frames, 0); cfi_has_more(&frames);)
        if (read_if_it_covers(&frames, address, function))
            return true;
    return false;
}

uint64_t unwind_table_gap_start(const struct unwind_table *table, uint64_t address) {
    struct unwind_function function;
    if (table->index)
        return search_index(table, address, &function) ? function.start + function.size : 0;
    uint64_t start = 0;
    for (struct cfi_reader frames = cfi_reader_at(table->frames, 0); cfi_has_more(&frames);)
        if (read_function(&frames, &function) && function.start <= address &&
            function.start + function.size > start)
            start = function.start + function.size;
    return start;
}
