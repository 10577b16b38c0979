#include "output/text_table.h"

#include "base/numbers.h"
#include "base/text.h"
#include "output/abbreviation.h"
#include "output/renderer.h"

#include <math.h>
#include <stdio.h>

enum {
    GAP = 2,
    BAR_WIDTH = 8,
    ROWS_TO_MEASURE = 1000,
    WIDEST_PADDING = 64, // one huge name must not push all other rows apart
    READABLE_WIDTH = 30, // spare columns go before names get narrower than this
    NARROWEST = 6,
};

struct layout {
    size_t width;
    bool is_shown, has_values, has_text;
};

struct text_table {
    const struct terminal *terminal;
    size_t indent;
    const struct column *columns;
    struct layout *layouts;
    size_t column_count;
    ARRAY(char *) cells; // of the rows not yet printed
    bool is_laid_out;
    size_t text_limit; // the widest that a column of text may be
};

static char *draw_bar(double share) {
    static const char *const tips[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t eighths = share > 0 ? (size_t)((share < 1 ? share : 1) * BAR_WIDTH * 8 + 0.5) : 0;
    struct bytes bar = {0};
    for (size_t i = 0; i < eighths / 8; i++)
        bytes_put_text(&bar, "█");
    bytes_put_string(&bar, tips[eighths % 8]);
    return (char *)bar.items;
}

static char *format_text(const char *text, size_t widest) {
    char *printable = text_printable(text),
         *cell = abbreviate(printable, widest ? widest : SIZE_MAX);
    free(printable);
    return cell;
}

static char *format_signed(int64_t number, struct quantity (*format)(uint64_t size)) {
    return number < 0 ? string_format("-%s", format(-(uint64_t)number).text)
                      : string_copy(format((uint64_t)number).text);
}

static char *format_rounded(double real) {
    if (!(fabs(real) >= 999.5 && fabs(real) < 1e15))
        return string_format("%.3g", real);
    return format_signed(llround(real), format_count);
}

static char *format_cell(struct value value, const struct column *column) {
    if (value.type == VALUE_TEXT)
        return format_text(value.text, column->widest);
    if (value.type == VALUE_NULL || (column->blank_if_zero && !value.integer))
        return string_copy("");
    switch (column->style) {
    case STYLE_ROUNDED:
        return format_rounded(value.real);
    case STYLE_COUNT:
        return format_signed(value.integer, format_count);
    case STYLE_DURATION:
        return string_copy(format_duration(value.integer).text);
    case STYLE_SIZE:
        return format_signed(value.integer, format_size);
    case STYLE_SHARE:
        return string_format("%.1f%%", value.real * 100);
    case STYLE_BAR:
        return draw_bar(value.real);
    case STYLE_PLAIN:
    case STYLE_DETAIL:
        break;
    }
    return string_copy(format_bare_number(value).text);
}

static void measure(struct layout *layout, struct value value, const char *cell) {
    layout->width = max_u64(layout->width, text_width(cell));
    layout->has_text |= value.type == VALUE_TEXT;
    layout->has_values |= *cell && !(value.type == VALUE_INTEGER && value.integer == 0);
}

// Details give way to names.
static size_t limit_of(const struct text_table *table, size_t column, size_t text_limit) {
    if (!table->layouts[column].has_text)
        return SIZE_MAX;
    return table->columns[column].style == STYLE_DETAIL ? text_limit * 2 / 3 : text_limit;
}

// The width of a row if no column of text were wider than `text_limit`.
static size_t row_width(const struct text_table *table, size_t text_limit) {
    size_t width = table->indent;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct layout *layout = &table->layouts[i];
        if (layout->is_shown)
            width += GAP + min_u64(layout->width, limit_of(table, i, text_limit));
    }
    return width > GAP ? width - GAP : 0;
}

static bool drop_spare_column(struct text_table *table) {
    struct layout *sparest = NULL;
    uint8_t rank = 1;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->layouts[i].is_shown && table->columns[i].spare >= rank) {
            rank = table->columns[i].spare;
            sparest = &table->layouts[i];
        }
    }
    if (sparest)
        sparest->is_shown = false;
    return sparest != NULL;
}

// Returns how wide a column of text may be.
static size_t fit_to_terminal(struct text_table *table) {
    size_t room = table->terminal->width;
    while (row_width(table, READABLE_WIDTH) > room && drop_spare_column(table))
        continue;
    size_t limit = room;
    while (limit > NARROWEST && row_width(table, limit) > room)
        limit--;
    return limit;
}

static void lay_out(struct text_table *table) {
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct layout *layout = &table->layouts[i];
        layout->is_shown = column->heading && (layout->has_values || !column->hide_if_blank);
    }
    table->text_limit = table->terminal->width ? fit_to_terminal(table) : WIDEST_PADDING;
    for (size_t i = 0; i < table->column_count; i++)
        table->layouts[i].width =
            min_u64(table->layouts[i].width, limit_of(table, i, table->text_limit));
    table->is_laid_out = true;
}

static const char *color_of_column(const struct column *column) {
    if (column->style == STYLE_BAR)
        return COLOR_OF_BARS;
    return color_of_tone(column->style == STYLE_DETAIL ? TONE_FAINT : TONE_PLAIN);
}

// `*blanks` are owed before the next visible character, so that no line ends in blanks.
static void print_cell(const struct text_table *table, size_t column, const char *cell,
                       const char *color, size_t *blanks) {
    const struct layout *layout = &table->layouts[column];
    char *shown = abbreviate(
        cell, table->terminal->width ? limit_of(table, column, table->text_limit) : SIZE_MAX);
    size_t width = text_width(shown);
    size_t padding = layout->width > width ? layout->width - width : 0;
    bool aligns_left = layout->has_text || table->columns[column].style == STYLE_BAR;
    *blanks += aligns_left ? 0 : padding;
    if (*cell) {
        terminal_put_blanks(table->terminal, *blanks);
        terminal_put(table->terminal, color, shown, strlen(shown));
        *blanks = 0;
    }
    *blanks += GAP + (aligns_left ? padding : 0);
    free(shown);
}

static void print_row(const struct text_table *table, char *const *cells, bool is_heading) {
    size_t blanks = table->indent;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *color =
            is_heading ? color_of_tone(TONE_FAINT) : color_of_column(&table->columns[i]);
        if (table->layouts[i].is_shown)
            print_cell(table, i, cells[i], color, &blanks);
    }
    terminal_end_line(table->terminal);
}

static bool has_any_heading(const struct text_table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->layouts[i].is_shown && *table->columns[i].heading)
            return true;
    return false;
}

// Until the table is laid out, its first row is that of the headings.
static void print_pending_rows(struct text_table *table) {
    bool has_heading = !table->is_laid_out;
    if (has_heading)
        lay_out(table);
    size_t first = has_heading && !has_any_heading(table) ? table->column_count : 0;
    for (size_t i = first; i < table->cells.count; i += table->column_count)
        print_row(table, &table->cells.items[i], has_heading && i == 0);
}

static void discard_pending_rows(struct text_table *table) {
    ARRAY_EACH (cell, &table->cells)
        free(*cell);
    table->cells.count = 0;
}

struct text_table *text_table_open(const struct terminal *terminal, size_t indent,
                                   const struct column *columns, size_t count) {
    struct text_table *table = memory_zeroed(1, sizeof *table);
    *table = (struct text_table){.terminal = terminal,
                                 .indent = indent,
                                 .columns = columns,
                                 .layouts = memory_zeroed(count, sizeof *table->layouts),
                                 .column_count = count};
    for (size_t i = 0; i < count; i++) {
        char *heading = text_printable(columns[i].heading ? columns[i].heading : "");
        table->layouts[i].width = text_width(heading);
        ARRAY_PUSH(&table->cells, heading);
    }
    return table;
}

void text_table_add(struct text_table *table, const struct value *values) {
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        char *cell = format_cell(column->heading ? values[i] : value_null(), column);
        if (!table->is_laid_out)
            measure(&table->layouts[i], values[i], cell);
        ARRAY_PUSH(&table->cells, cell);
    }
    if (table->is_laid_out || table->cells.count > ROWS_TO_MEASURE * table->column_count) {
        print_pending_rows(table);
        discard_pending_rows(table);
    }
}

void text_table_close(struct text_table *table) {
    if (table->cells.count > table->column_count)
        print_pending_rows(table);
    discard_pending_rows(table);
    ARRAY_FREE(&table->cells);
    free(table->layouts);
    free(table);
}
