// Folded stacks: "outermost;...;innermost COUNT".
#include "convert/import/formats.h"
#include "convert/import/lines.h"

#define LARGEST_COUNT 1e18

struct reading {
    struct importer *importer;
    uint32_t thread;
};

// The length of the stack, or 0 if no count follows one.
static size_t split_count(const char *line, double *count) {
    size_t start = strlen(line);
    while (start && line[start - 1] != ' ' && line[start - 1] != '\t')
        start--;
    char *rest;
    *count = strtod(line + start, &rest);
    if (line[start] < '0' || line[start] > '9' || *rest || strpbrk(line + start, "xX") ||
        *count > LARGEST_COUNT)
        return 0;
    while (start && (line[start - 1] == ' ' || line[start - 1] == '\t'))
        start--;
    return start;
}

bool folded_recognizes(const char *line) {
    double count;
    return split_count(line, &count) != 0;
}

static size_t count_frames(const char *stack) {
    size_t count = 1;
    for (; *stack; stack++)
        count += *stack == ';';
    return count;
}

static bool read_line(void *context, char *line) {
    const struct reading *reading = context;
    struct importer *importer = reading->importer;
    struct item tally = {.kind = ITEM_TALLY, .thread = reading->thread, .flags = ITEM_COMPLETE};
    line += strspn(line, " \t");
    size_t length = split_count(line, &tally.real);
    if (!length)
        return !*line;
    line[length] = '\0';
    if (length >= IMPORT_MOST_FRAMES && !importer_allows_depth(importer, count_frames(line)))
        return true;
    for (char *rest = line; rest;) {
        struct import_frame frame = {.function = strsep(&rest, ";")};
        if (*frame.function)
            tally.subject = importer_stack(importer, tally.subject,
                                           importer_location(importer, "", 0, &frame, 1));
    }
    importer->tallied += tally.real;
    importer_add(importer, &tally, NULL);
    return true;
}

bool folded_read(struct importer *importer, struct source *source, struct error *error) {
    struct reading reading = {importer, importer_thread(importer, "all", "all")};
    return lines_read(importer, source, read_line, &reading, error);
}
