// The text of `perf script`: a header for each sample, and below it a line for each frame.
#include "base/numbers.h"
#include "convert/import/formats.h"
#include "convert/import/lines.h"
#include "convert/import/perf_header.h"

enum { MOST_FRAME_BYTES = 4 << 20 };
#define KERNEL_ADDRESSES (UINT64_C(0xffff) << 48)

struct perf_frame {
    uint64_t address;
    size_t function, module; // offsets in `texts`
};

struct reading {
    struct importer *importer;
    char *event; // the first in the file
    enum { OUTSIDE, IN_SAMPLE, IN_OTHER_EVENT } state;
    struct item sample;
    ARRAY(struct perf_frame) frames; // innermost first
    struct bytes texts;
};

static size_t keep_word(struct reading *reading, struct word word) {
    size_t offset = reading->texts.count;
    bytes_put(&reading->texts, word.text, word.length);
    ARRAY_PUSH(&reading->texts, '\0');
    return offset;
}

static const char *text_at(const struct reading *reading, size_t offset) {
    return (const char *)reading->texts.items + offset;
}

// The parenthesis that opens the last word, as in "f(int) (/lib/a.so (deleted))"; or NULL.
static const char *find_module(const char *start, const char *end) {
    size_t depth = 0;
    for (const char *next = end; next > start && end[-1] == ')';) {
        next--;
        depth += (size_t)(*next == ')') - (size_t)(*next == '(');
        if (!depth)
            return next == start || next[-1] == ' ' ? next : NULL;
    }
    return NULL;
}

static struct word without_offset(const char *start, const char *end) {
    while (end > start && end[-1] == ' ')
        end--;
    const char *plus = memrchr(start, '+', (size_t)(end - start));
    return (struct word){start,
                         (size_t)((plus && strncmp(plus, "+0x", 3) == 0 ? plus : end) - start)};
}

// NULL unless a hexadecimal word comes first. Otherwise what follows it.
static const char *parse_address(const char *text, uint64_t *address) {
    while (*text == ' ' || *text == '\t')
        text++;
    const char *start = text;
    for (*address = 0; (*text >= '0' && *text <= '9') || (*text >= 'a' && *text <= 'f'); text++)
        *address = *address << 4 | (uint64_t)(*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return text > start && (*text == ' ' || !*text) ? text + (*text == ' ') : NULL;
}

static bool add_frame(struct reading *reading, const char *line) {
    struct perf_frame frame;
    const char *symbol = parse_address(line, &frame.address);
    if (!symbol || reading->texts.count > MOST_FRAME_BYTES)
        return false;
    const char *end = symbol + strlen(symbol), *module = find_module(symbol, end);
    frame.function = keep_word(reading, without_offset(symbol, module ? module : end));
    frame.module = keep_word(reading, module ? (struct word){module + 1, (size_t)(end - module - 2)}
                                             : (struct word){"", 0});
    ARRAY_PUSH(&reading->frames, frame);
    return true;
}

static bool is_unknown(const char *name) {
    return !*name || strcmp(name, "[unknown]") == 0;
}

static void finish_sample(struct reading *reading) {
    struct item *sample = &reading->sample;
    const char *module = "";
    for (size_t i = reading->frames.count; i--;) {
        const struct perf_frame *frame = &reading->frames.items[i];
        const char *function = text_at(reading, frame->function),
                   *own = text_at(reading, frame->module);
        module = strcmp(own, "inlined") == 0 ? module : is_unknown(own) ? "" : own;
        if (!sample->subject && *module)
            sample->flags |= ITEM_COMPLETE;
        if (!i && frame->address >= KERNEL_ADDRESSES)
            sample->flags |= ITEM_IN_KERNEL;
        sample->subject = importer_stack(reading->importer, sample->subject, module,
                                         is_unknown(function) ? NULL : function, frame->address);
    }
    if (reading->state == IN_SAMPLE)
        importer_add(reading->importer, sample, NULL);
    reading->state = OUTSIDE;
    reading->frames.count = reading->texts.count = 0;
}

static void choose_event(struct reading *reading, const struct perf_header *header) {
    const char *event = reading->event =
        string_copy_bytes(header->event.text, header->event.length);
    if (!header->period)
        importer_note(reading->importer, "the samples have no periods: each is shown as 1 ms");
    else if (!strstr(event, "-clock"))
        importer_note(reading->importer,
                      "the samples count '%s', not time: each unit is shown as 1 ns",
                      *event ? event : "events");
    if (!header->has_time)
        importer_note(reading->importer, "the samples have no times: they are laid 1 ms apart");
}

static uint32_t thread_of(struct reading *reading, const struct perf_header *header) {
    struct importer *importer = reading->importer;
    size_t pid = keep_word(reading, header->pid), tid = keep_word(reading, header->tid);
    size_t command = keep_word(reading, header->command), known = importer->processes.count;
    uint32_t thread = importer_thread(importer, text_at(reading, pid), text_at(reading, tid));
    uint32_t process = importer->threads.items[thread - 1].process;
    if (header->command.length)
        importer_name_thread(importer, thread, text_at(reading, command));
    if (header->command.length &&
        (process > known || strcmp(text_at(reading, pid), text_at(reading, tid)) == 0))
        importer_name_process(importer, process, text_at(reading, command));
    return thread;
}

static void start_sample(struct reading *reading, const struct perf_header *header) {
    finish_sample(reading);
    if (!reading->event)
        choose_event(reading, header);
    if (strlen(reading->event) != header->event.length ||
        memcmp(reading->event, header->event.text, header->event.length) != 0) {
        reading->importer->faults[FAULT_OTHER_EVENT]++;
        reading->state = IN_OTHER_EVENT;
        return;
    }
    reading->state = IN_SAMPLE;
    reading->sample = (struct item){
        .kind = ITEM_SAMPLE,
        .thread = thread_of(reading, header),
        .time_ns =
            header->has_time ? header->time_ns : (int64_t)reading->importer->position * NS_PER_MS,
        .integer = header->period ? header->period : NS_PER_MS};
    // Without call chains the one frame is on this line. A tracepoint has its own text here.
    if (*header->rest && header->rest[strlen(header->rest) - 1] == ')')
        add_frame(reading, header->rest);
}

static bool read_line(void *context, char *line) {
    struct reading *reading = context;
    struct perf_header header;
    if (!*line)
        finish_sample(reading);
    else if (*line != '\t' && perf_header_parse(line, &header))
        start_sample(reading, &header);
    else if (*line != '\t' && *line != ' ')
        return false;
    else
        return reading->state == IN_OTHER_EVENT ||
               (reading->state == IN_SAMPLE && add_frame(reading, line));
    return true;
}

bool perf_script_recognizes(const char *line, const char *rest) {
    struct perf_header header;
    uint64_t address;
    return perf_header_parse(line, &header) &&
           ((header.has_time && header.event.length) ||
            (strspn(rest, " \t") && parse_address(rest, &address)) ||
            (header.has_time && parse_address(header.rest, &address) && strchr(header.rest, '(')));
}

bool perf_script_read(struct importer *importer, struct source *source, struct error *error) {
    struct reading reading = {.importer = importer};
    bool is_read = lines_read(importer, source, read_line, &reading, error);
    finish_sample(&reading);
    free(reading.event);
    ARRAY_FREE(&reading.frames);
    ARRAY_FREE(&reading.texts);
    return is_read;
}
