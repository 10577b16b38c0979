// Reads /proc/kallsyms, whose lines are "ADDRESS TYPE NAME", with a module's name after a tab.
#include "symbols/symbolizer.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

// The list gives no sizes. This keeps a function from claiming unlisted code far behind it.
enum { LONGEST_FUNCTION = 256 << 10 };

static void add_line(struct symbol_table *table, char *line) {
    char *rest;
    uint64_t address = strtoull(line, &rest, 16); // 0 for a user who may not see it
    if (!address || strlen(rest) < 4 || !strchr("tTwW", rest[1]))
        return;
    char *name = rest + 3;
    name[strcspn(name, "\t\n")] = '\0';
    struct range range = {.start = address,
                          .end = address + LONGEST_FUNCTION,
                          .rank = isupper((unsigned char)rest[1]) != 0,
                          .open_ended = true};
    symbol_table_add(table, range, name, strlen(name));
}

static void add_all(struct symbol_table *table) {
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return;
    char buffer[16 << 10], *line = NULL; // by itself, stdio would read 1 KiB at a time
    setvbuf(file, buffer, _IOFBF, sizeof buffer);
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        add_line(table, line);
    free(line);
    fclose(file);
    range_index_sort(&table->ranges);
}

struct symbolizer *symbolizer_open_kernel(void) {
    struct symbol_table symbols = {0};
    add_all(&symbols);
    return symbolizer_create(symbols, (struct debug_source){0});
}
