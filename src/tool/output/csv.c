// CSV: one table with its own columns, or else a list of values with their paths.
#include "base/csv.h"
#include "base/memory.h"
#include "output/renderer.h"

#include <stdio.h>

struct level {
    const char *key; // NULL for an item of a list
    size_t index;    // in that list
    size_t member_count;
};

struct csv {
    struct document document;
    const char *wanted_key;
    ARRAY(struct level) levels; // the open objects and lists
    bool in_wanted_table;
    bool has_header;
    struct bytes cell;
};

static void put_value(struct csv *csv, struct value value, bool is_alone) {
    csv->cell.count = 0;
    csv_put_value(&csv->cell, value, is_alone);
    if (csv->cell.count)
        fwrite(csv->cell.items, 1, csv->cell.count, stdout);
}

// The header if `values` is NULL.
static void put_record(struct csv *csv, const struct value *values) {
    const struct document *document = &csv->document;
    const char *separator = "";
    for (size_t i = 0; i < document->column_count; i++) {
        if (!document->columns[i].key)
            continue;
        fputs(separator, stdout);
        put_value(csv, values ? values[i] : value_text(document->columns[i].key),
                  document->column_count == 1);
        separator = ",";
    }
    putchar('\n');
}

static void begin(struct document *document, const char *key, bool is_list) {
    (void)is_list;
    struct csv *csv = (struct csv *)document;
    size_t index = csv->levels.count ? ARRAY_LAST(&csv->levels)->member_count++ : 0;
    ARRAY_PUSH(&csv->levels, (struct level){.key = key, .index = index});
}

static void end(struct document *document) {
    struct csv *csv = (struct csv *)document;
    csv->levels.count--;
    csv->in_wanted_table = false;
}

static bool is_inside_wanted_key(const struct csv *csv) {
    const char *key = csv->levels.count > 1 ? csv->levels.items[1].key : NULL;
    return key && csv->wanted_key && strcmp(key, csv->wanted_key) == 0;
}

static void put_path(const struct csv *csv) {
    for (size_t i = 1; i < csv->levels.count; i++) {
        const struct level *level = &csv->levels.items[i];
        if (level->key)
            printf("%s%s", i > 1 ? "." : "", level->key);
        else
            printf("[%zu]", level->index);
    }
}

static void put_path_header(struct csv *csv) {
    if (!csv->has_header)
        puts("path,value");
    csv->has_header = true;
}

static void field(struct document *document, const char *key, struct value value) {
    struct csv *csv = (struct csv *)document;
    begin(document, key, false);
    if (!csv->wanted_key || is_inside_wanted_key(csv)) {
        put_path_header(csv);
        put_path(csv);
        putchar(',');
        put_value(csv, value, false);
        putchar('\n');
    }
    end(document);
}

static void begin_table(struct document *document, const char *key) {
    struct csv *csv = (struct csv *)document;
    begin(document, key, true);
    csv->in_wanted_table =
        csv->levels.count == 1 || (csv->levels.count == 2 && is_inside_wanted_key(csv));
    if (csv->in_wanted_table) {
        put_record(csv, NULL);
        csv->has_header = true;
    }
}

static void row(struct document *document, const struct value *values) {
    struct csv *csv = (struct csv *)document;
    if (csv->in_wanted_table) {
        put_record(csv, values);
        return;
    }
    begin(document, NULL, false);
    for (size_t i = 0; i < document->column_count; i++)
        if (document->columns[i].key)
            field(document, document->columns[i].key, values[i]);
    end(document);
}

static void release(struct document *document) {
    struct csv *csv = (struct csv *)document;
    put_path_header(csv);
    ARRAY_FREE(&csv->levels);
    ARRAY_FREE(&csv->cell);
}

struct document *csv_document_open(const char *key) {
    static const struct renderer renderer = {.begin = begin,
                                             .end = end,
                                             .field = field,
                                             .begin_table = begin_table,
                                             .row = row,
                                             .end_table = end,
                                             .release = release};
    struct csv *csv = memory_zeroed(1, sizeof *csv);
    csv->document.renderer = &renderer;
    csv->wanted_key = key;
    return &csv->document;
}
