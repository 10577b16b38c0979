#include "trace/schema.h"

#include "base/array.h"
#include "trace/block.h"

// Each table has a block of its own, in which `row` can name its struct. As cases, two tables of
// one number do not compile.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and initialisers
#define FIELD(type, member, ...)                                                                   \
    {.name = #member, .offset = offsetof(row, member), .size = sizeof(type), __VA_ARGS__},
#define TABLE(constant, number, table, tag, defaults, members)                                     \
    case constant: {                                                                               \
        typedef struct tag row;                                                                    \
        static const struct field fields[] = {members};                                            \
        _Static_assert(constant < TRACE_TABLE_LIMIT, "higher numbers are other kinds of block");   \
        _Static_assert(COUNT_OF(fields) <= BLOCK_MAX_COLUMNS, "a block has a column for each");    \
        static const struct schema schema = {.fields = fields,                                     \
                                             .field_count = COUNT_OF(fields),                      \
                                             .row_size = sizeof(row),                              \
                                             .name = #table,                                       \
                                             .row_name = &#tag[sizeof "trace_" - 1],               \
                                             defaults};                                            \
        return &schema;                                                                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

static const struct schema *declared_schema(unsigned table) {
    switch (table) {
#include "trace/tables.inc"
    default:
        return NULL;
    }
}

// Every look-up of a definition asks for a schema, so that must be no more than a load.
static const struct schema *schemas[TRACE_TABLE_LIMIT];

__attribute__((constructor)) static void index_schemas(void) {
    for (unsigned table = 0; table < TRACE_TABLE_LIMIT; table++)
        schemas[table] = declared_schema(table);
}

const struct schema *schema_of(unsigned table) {
    return table < TRACE_TABLE_LIMIT ? schemas[table] : NULL;
}

const struct field *schema_field(const struct schema *schema, const char *name) {
    for (size_t i = 0; i < schema->field_count; i++)
        if (strcmp(schema->fields[i].name, name) == 0)
            return &schema->fields[i];
    return NULL;
}

const struct field *schema_reference(const struct schema *schema, enum trace_table table) {
    for (size_t i = 0; i < schema->field_count; i++)
        if (schema->fields[i].refers_to == table)
            return &schema->fields[i];
    return NULL;
}
