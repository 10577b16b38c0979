// What a command prints, described once and rendered as text, JSON or CSV on standard output.
//
// Tables appear in every format. Objects, lists and fields are for programs, and text leaves them
// out; headings and lines are for people, and only text has them. All strings may hold any bytes.
// Nothing is kept but the first rows of a text table, so a document may be of any length.
#pragma once

#include "base/error.h"
#include "base/value.h"

#include <stddef.h>
#include <stdio.h>

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };
// Parses the value of --format into an `enum format`.
bool option_format(const char *value, void *target, struct error *error);

// How text shows a column. The other formats give the bare value.
enum column_style {
    STYLE_PLAIN,    // as it is
    STYLE_DETAIL,   // as it is, but dimmed
    STYLE_COUNT,    // 1,234
    STYLE_ROUNDED,  // 59.9
    STYLE_DURATION, // 1.25 ms
    STYLE_SIZE,     // 1.25 MiB
    STYLE_SHARE,    // a fraction, as 12.5%
    STYLE_BAR,      // a fraction, as a bar
};

struct column {
    const char *key;     // in JSON and CSV; NULL for a column that only text has
    const char *heading; // in text; NULL for a column that text leaves out
    enum column_style style;
    bool hide_if_blank; // text leaves it out if all its values are null or 0
    bool blank_if_zero;
    uint16_t widest; // if not 0, text cuts longer values, also off a terminal
    uint8_t spare;   // if not 0, a narrow terminal goes without it, highest first
};

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_WARNING, TONE_ALARM };

struct document;

// CSV has room for one table: the member of the outermost object whose key is `csv_key`. If that
// is no table, or NULL for the whole document, CSV lists each value with its path.
struct document *document_open(enum format format, const char *csv_key);
// Adds to `out`, or with NULL to standard output.
struct bytes;
struct document *json_document_open(struct bytes *out);
void document_close(struct document *document);
bool document_is_text(const struct document *document);

// `key` is NULL at the outermost level and inside a list, and must last until document_end().
void document_begin_object(struct document *document, const char *key);
void document_begin_list(struct document *document, const char *key);
void document_end(struct document *document);
void document_field(struct document *document, const char *key, struct value value);

// `columns` must last until the end of the table. Each row has one value per column.
void document_begin_table(struct document *document, const char *key, const struct column *columns,
                          size_t count);
void document_row(struct document *document, const struct value *values);
void document_end_table(struct document *document);

// Starts a paragraph; what follows is indented below it. `remark` may be NULL.
void document_heading(struct document *document, enum tone tone, const char *title,
                      const char *remark, ...) PRINTF_LIKE(4, 5);
void document_line(struct document *document, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3, 4);

// For text whose first paragraph is known last. The steps come in this order: what follows the
// first is held back, what follows the second goes ahead of it, and the third prints what was held.
enum hold { HOLD_BACK, HOLD_OVERTAKE, HOLD_RELEASE };
void document_hold(struct document *document, enum hold step);
