// Text for people: headings, with wrapped lines and aligned tables below them.
#include "base/text.h"
#include "base/bytes.h"
#include "output/renderer.h"
#include "output/text_table.h"

#include <ctype.h>
#include <stdio.h>

enum { INDENT = 2 };

struct text {
    struct document document;
    struct terminal terminal;
    struct text_table *table; // NULL also in a table that has no column for people
    size_t indent;
    bool has_lines;
    struct bytes held;
};

// Breaks after a word, but not between a number and its unit, unless that would leave most of the
// line empty.
static size_t wrapped_length(const char *printable, size_t columns) {
    size_t length = text_fitting_length(printable, columns);
    if (!printable[length])
        return length;
    for (size_t end = length; end > length / 3; end--)
        if (printable[end] == ' ' && !isdigit((unsigned char)printable[end - 1]))
            return end;
    return length;
}

// The cursor is at `column`. Further lines start at `indent`.
static void put_wrapped(const struct terminal *terminal, enum tone tone, const char *printable,
                        size_t column, size_t indent) {
    for (;; column = indent) {
        size_t room = terminal->width > column ? terminal->width - column : 0;
        size_t length = terminal->width ? wrapped_length(printable, room) : strlen(printable);
        terminal_put(terminal, color_of_tone(tone), printable, length);
        terminal_end_line(terminal);
        printable += length + strspn(printable + length, " ");
        if (!*printable)
            return;
        terminal_put_blanks(terminal, indent);
    }
}

static void heading(struct document *document, enum tone tone, const char *title,
                    const char *remark) {
    struct text *text = (struct text *)document;
    const struct terminal *terminal = &text->terminal;
    if (text->indent || text->has_lines)
        terminal_end_line(terminal);
    text->indent = INDENT;
    char *shown_title = text_printable(title), *shown_remark = text_printable(remark ? remark : "");
    size_t column = text_width(shown_title) + 2;
    if (remark && (!terminal->width || column < terminal->width * 2 / 3)) {
        terminal_put(terminal, color_of_tone(tone), shown_title, strlen(shown_title));
        terminal_put_blanks(terminal, 2);
        put_wrapped(terminal, TONE_FAINT, shown_remark, column, INDENT);
    } else {
        put_wrapped(terminal, tone, shown_title, 0, INDENT);
        if (remark)
            document_line(document, TONE_FAINT, "%s", remark);
    }
    free(shown_title);
    free(shown_remark);
}

static void line(struct document *document, enum tone tone, const char *content) {
    struct text *text = (struct text *)document;
    char *printable = text_printable(content);
    text->has_lines = true;
    terminal_put_blanks(&text->terminal, *printable ? text->indent : 0);
    put_wrapped(&text->terminal, tone, printable, text->indent, text->indent + INDENT);
    free(printable);
}

static void begin_table(struct document *document, const char *key) {
    (void)key;
    struct text *text = (struct text *)document;
    for (size_t i = 0; i < document->column_count && !text->table; i++)
        if (document->columns[i].heading)
            text->table = text_table_open(&text->terminal, text->indent, document->columns,
                                          document->column_count);
}

static void row(struct document *document, const struct value *values) {
    struct text *text = (struct text *)document;
    if (text->table)
        text_table_add(text->table, values);
}

static void end_table(struct document *document) {
    struct text *text = (struct text *)document;
    if (text->table)
        text_table_close(text->table);
    text->table = NULL;
}

static void hold(struct document *document, enum hold step) {
    struct text *text = (struct text *)document;
    text->terminal.held = step == HOLD_BACK ? &text->held : NULL;
    if (step != HOLD_RELEASE)
        return;
    if (text->held.count)
        fwrite(text->held.items, 1, text->held.count, stdout);
    ARRAY_FREE(&text->held);
}

struct document *text_document_open(void) {
    static const struct renderer renderer = {.begin_table = begin_table,
                                             .row = row,
                                             .end_table = end_table,
                                             .heading = heading,
                                             .line = line,
                                             .hold = hold};
    struct text *text = memory_zeroed(1, sizeof *text);
    text->document.renderer = &renderer;
    text->terminal = terminal_detect();
    return &text->document;
}
