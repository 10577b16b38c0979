// The layouts are those of runtime/symtab.go and runtime/runtime2.go in Go's source.
#include "symbols/go_table.h"

#include "search/partition_point.h"

#include <string.h>

enum { WORD = 8, INLINE_INDEXES = 2, INLINE_TREE = 3, DEEPEST_INLINING = 256 };
enum { IS_TOP_FRAME = 1, WRITES_SP = 2 };
// The 32-bit fields of a function that follow its start.
enum field { NAME, SP_VALUES = 3, FILE_VALUES, LINE_VALUES, VALUE_TABLES, UNIT, FIELDS };

struct function {
    uint64_t start;
    uint64_t fields, flags; // where those are in the table
};

static uint64_t number_at(struct unwind_bytes bytes, uint64_t position, unsigned size) {
    struct cfi_reader reader = cfi_reader_at(bytes, position);
    return cfi_unsigned(&reader, size);
}

static const char *text_at(const struct go_table *table, uint64_t position) {
    const char *text = (const char *)table->bytes.data;
    return position < table->bytes.size && text[position] &&
                   memchr(text + position, '\0', table->bytes.size - position)
               ? text + position
               : NULL;
}

bool go_table_open(struct go_table *table, struct unwind_bytes bytes) {
    struct cfi_reader reader = cfi_reader_at(bytes, 0);
    uint64_t magic = cfi_unsigned(&reader, 6);
    *table = (struct go_table){.bytes = bytes,
                               .version = magic == 0xfffffffa   ? 16
                                          : magic == 0xfffffff0 ? 18
                                          : magic == 0xfffffff1 ? 20
                                                                : 0};
    table->instruction_bytes = cfi_unsigned(&reader, 1);
    bool is_wide = cfi_unsigned(&reader, 1) == WORD;
    table->function_count = cfi_unsigned(&reader, WORD);
    cfi_skip(&reader, WORD); // the number of files
    table->text_start = table->version > 16 ? cfi_unsigned(&reader, WORD) : 0;
    uint64_t *parts[] = {&table->names, &table->units, &table->files, &table->values,
                         &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        reader.failed |= (*parts[i] = cfi_unsigned(&reader, WORD)) > bytes.size;
    return !reader.failed && table->version && is_wide && table->instruction_bytes &&
           table->function_count && table->function_count < bytes.size / WORD;
}

// The index has the start of each function and where it is described, and then the end of the last.
static uint64_t index_entry(const struct go_table *table, uint64_t number, bool is_description) {
    unsigned size = table->version > 16 ? 4 : WORD;
    uint64_t value =
        number_at(table->bytes, table->functions + (2 * number + is_description) * size, size);
    return value + (is_description        ? table->functions
                    : table->version > 16 ? table->text_start
                                          : 0);
}

static bool find_function(const struct go_table *table, uint64_t address,
                          struct function *function) {
    size_t after =
        PARTITION_POINT(i, 0, table->function_count + 1, index_entry(table, i, false) <= address);
    if (!after || after > table->function_count)
        return false;
    function->start = index_entry(table, after - 1, false);
    function->fields = index_entry(table, after - 1, true) + (table->version > 16 ? 4 : WORD);
    function->flags = function->fields + UINT64_C(4) * (FIELDS + (table->version >= 20));
    return true;
}

static uint64_t field_of(const struct go_table *table, struct function function, enum field field) {
    return number_at(table->bytes, function.fields + UINT64_C(4) * field, 4);
}

// A list of values has a change of the value and a length of code in turn. -1 if it has none there.
static int32_t value_at(const struct go_table *table, struct function function, uint64_t list,
                        uint64_t address) {
    struct cfi_reader reader = cfi_reader_at(table->bytes, table->values + list);
    uint32_t value = UINT32_MAX;
    for (uint64_t end = function.start; list && cfi_has_more(&reader);) {
        uint32_t change = (uint32_t)cfi_uleb(&reader);
        if (!change && end != function.start)
            break;
        value += change >> 1 ^ -(change & 1);
        end += cfi_uleb(&reader) * table->instruction_bytes;
        if (address < end)
            return reader.failed ? -1 : (int32_t)value;
    }
    return -1;
}

static struct debug_frame frame_at(const struct go_table *table, struct function function,
                                   uint64_t name, uint64_t address) {
    int32_t file = value_at(table, function, field_of(table, function, FILE_VALUES), address);
    int32_t line = value_at(table, function, field_of(table, function, LINE_VALUES), address);
    uint64_t entry = table->units + 4 * (field_of(table, function, UNIT) + (uint32_t)file);
    return (struct debug_frame){
        .name = text_at(table, table->names + name),
        .file = file < 0 ? NULL : text_at(table, table->files + number_at(table->bytes, entry, 4)),
        .line = line < 0 ? 0 : (uint32_t)line};
}

// Each inlined call has its function's name, and a place in the code that counts as the call.
// Returns that of the outermost.
static uint64_t add_inlined(const struct go_table *table, struct function function,
                            uint64_t address, struct debug_frames *frames) {
    uint64_t lists = function.flags + 4, list_count = field_of(table, function, VALUE_TABLES);
    if (table->version < 18 || list_count <= INLINE_INDEXES ||
        number_at(table->bytes, function.flags + 3, 1) <= INLINE_TREE)
        return address;
    uint64_t indexes = number_at(table->bytes, lists + UINT64_C(4) * INLINE_INDEXES, 4);
    uint64_t tree = number_at(table->bytes, lists + 4 * (list_count + INLINE_TREE), 4);
    unsigned call_bytes = table->version >= 20 ? 16 : 20, name_at = table->version >= 20 ? 4 : 12;
    for (int depth = 0; depth < DEEPEST_INLINING; depth++) {
        int32_t index = value_at(table, function, indexes, address);
        struct cfi_reader call =
            cfi_reader_at(table->function_data, tree + (uint64_t)index * call_bytes + name_at);
        uint64_t name = cfi_unsigned(&call, 4), place = cfi_unsigned(&call, 4);
        if (index < 0 || call.failed)
            break;
        ARRAY_PUSH(frames, frame_at(table, function, name, address));
        address = function.start + place;
    }
    return address;
}

// The linker lists the C code that it has linked in, and what lies between, without lines.
void go_table_find(const struct go_table *table, uint64_t address, struct debug_frames *frames) {
    struct function function;
    if (!find_function(table, address, &function) || !field_of(table, function, LINE_VALUES))
        return;
    address = add_inlined(table, function, address, frames);
    ARRAY_PUSH(frames, frame_at(table, function, field_of(table, function, NAME), address));
}

// A function that switches stacks has its caller on another, so the stack that it is on starts
// there. Releases before 1.17 have no flags for that.
static bool starts_stack(const struct go_table *table, struct function function) {
    static const char *const names[] = {
        "runtime.goexit",      "runtime.mstart",    "runtime.rt0_go",     "runtime.mcall",
        "runtime.systemstack", "runtime.morestack", "runtime.asmcgocall", "runtime.sigtramp"};
    const char *name = text_at(table, table->names + field_of(table, function, NAME));
    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return number_at(table->bytes, function.flags + 1, 1) & (IS_TOP_FRAME | WRITES_SP);
}

union unwind_rule go_table_rule(const struct go_table *table, uint64_t address) {
    union unwind_rule rule = {.bits = 0};
    struct function function;
    if (!find_function(table, address, &function))
        return rule;
    int32_t bytes = value_at(table, function, field_of(table, function, SP_VALUES), address);
    uint32_t words = (uint32_t)bytes / WORD + !ARCH_HAS_LINK_REGISTER;
    if (bytes >= 0 && starts_stack(table, function)) {
        rule.kind = UNWIND_RULE_OUTERMOST;
    } else if (bytes >= 0 && words &&
               words < 1 << (ARCH_HAS_LINK_REGISTER ? UNWIND_SLOT_BITS : UNWIND_CFA_BITS)) {
        // A frame has the frame pointer below its return address, or a link register at its bottom.
        rule.kind = UNWIND_RULE_FROM_SP;
        rule.cfa_words = words;
        rule.bp_slot = !ARCH_HAS_LINK_REGISTER && bytes ? 2 : 0;
        rule.bx_slot = ARCH_HAS_LINK_REGISTER ? words : 0;
    }
    return rule;
}
