// What each format implements. A renderer's own state starts with a `struct document`.
#pragma once

#include "base/units.h"
#include "output/document.h"

// A format leaves NULL what it has no use for.
struct renderer {
    void (*begin)(struct document *document, const char *key, bool is_list);
    void (*end)(struct document *document);
    void (*field)(struct document *document, const char *key, struct value value);
    void (*begin_table)(struct document *document, const char *key);
    void (*row)(struct document *document, const struct value *values);
    void (*end_table)(struct document *document);
    void (*heading)(struct document *document, enum tone tone, const char *title,
                    const char *remark);
    void (*line)(struct document *document, enum tone tone, const char *text);
    void (*hold)(struct document *document, enum hold step);
    void (*release)(struct document *document);
};

struct document {
    const struct renderer *renderer;
    const struct column *columns; // of the open table
    size_t column_count;
};

struct document *text_document_open(void);
struct document *csv_document_open(const char *key);

// A number or boolean in the fewest digits that read back as the same value.
struct quantity format_bare_number(struct value value);
