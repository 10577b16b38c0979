#include "tables/default_table.h"

static struct table_column column_of(const struct field *field) {
    struct table_column column = {.name = field->name,
                                  .type = VALUE_INTEGER,
                                  .storage =
                                      field->size == sizeof(uint32_t) ? STORED_U32 : STORED_I64,
                                  .offset = field->offset,
                                  .is_optional = field->is_optional || field->refers_to};
    if (field->coding == FIELD_REAL) {
        column.type = VALUE_REAL;
        column.storage = STORED_DOUBLE;
    } else if (field->coding == FIELD_TEXT) {
        column.type = VALUE_TEXT;
        column.storage = STORED_TEXT;
    } else if (field->refers_to == TRACE_SITES) {
        column.type = VALUE_TEXT;
        column.storage = STORED_SITE;
        if (strcmp(field->name, "site") == 0) {
            column.name = "name";
            column.is_optional = false;
        }
    }
    return column;
}

static void put_event_columns(const struct schema *schema, struct table_column *columns) {
    const struct field *duration = schema_field(schema, "dur_ns");
    struct table_column time = column_of(&schema->fields[0]);
    time.name = duration ? "start_ns" : "time_ns";
    time.role = ROLE_TIME;
    *columns = column_of(&schema->fields[1]);
    columns++->role = ROLE_THREAD;
    if (!duration)
        *columns++ = time;
    for (size_t i = 2; i < schema->field_count; i++) {
        if (&schema->fields[i] == duration)
            *columns++ = time;
        *columns++ = column_of(&schema->fields[i]);
    }
}

static void put_definition_columns(const struct schema *schema, struct table_column *columns) {
    for (size_t i = 0; i < schema->field_count; i++)
        columns[i] = column_of(&schema->fields[i]);
    columns[0].role = ROLE_ID;
}

struct table default_table(enum trace_table id, struct table_column columns[]) {
    const struct schema *schema = schema_of(id);
    bool has_events = id >= TRACE_FIRST_EVENT_TABLE;
    (has_events ? put_event_columns : put_definition_columns)(schema, columns);
    return (struct table){.name = schema->name,
                          .purpose = schema->purpose,
                          .columns = columns,
                          .column_count = schema->field_count,
                          .scanner = has_events ? &event_scanner : &definition_scanner,
                          .stored_in = id};
}
