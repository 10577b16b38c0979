// The text of `perf script`: a header for each sample, and below it a line for each frame.
#include "base/bytes.h"
#include "base/numbers.h"
#include "convert/import/formats.h"
#include "convert/import/lines.h"
#include "convert/import/perf_header.h"

// The length of "cpu_core/" and its like, or 0.
static size_t length_of_core(struct word event) {
    static const char *const units[] = {"cpu/", "cpu_", "armv", "apple_"};
    const char *slash = memchr(event.text, '/', event.length);
    for (size_t i = 0; slash && i < COUNT_OF(units); i++)
        if (strncmp(event.text, units[i], strlen(units[i])) == 0)
            return (size_t)(slash + 1 - event.text);
    return 0;
}

// The precision, p or P, is left out, since kinds of core differ in it.
static void put_without_core(const char *text, const char *end, struct bytes *key) {
    while (text < end && *text != '/' && *text != ':')
        ARRAY_PUSH(key, (uint8_t)*text++);
    for (size_t name_length = key->count; text < end; text++) {
        if (strchr("/:pP", *text))
            continue;
        if (key->count == name_length)
            ARRAY_PUSH(key, ':');
        ARRAY_PUSH(key, (uint8_t)*text);
    }
}

// Sets `key` to a string that is the same for an event on each kind of core of a hybrid processor:
// "cycles:u" for "cpu_core/cycles:Pu/" and for "cpu_atom/cycles/u".
static void perf_event_key(struct word event, struct bytes *key) {
    size_t core = length_of_core(event);
    key->count = 0;
    if (core)
        put_without_core(event.text + core, event.text + event.length, key);
    else
        bytes_put(key, event.text, event.length);
    ARRAY_PUSH(key, '\0');
}

enum { MOST_FRAME_BYTES = 4 << 20 };
#define KERNEL_ADDRESSES (UINT64_C(0xffff) << 48)

struct perf_frame {
    uint64_t address;
    size_t function, module, file; // offsets in `texts`
    uint32_t line;                 // 0 if there is no file
    bool is_inlined;
};

struct reading {
    struct importer *importer;
    char *event;      // the first in the file, as perf_event_key() gives it
    struct bytes key; // of the latest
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

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

static const char *skip_blanks(const char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

// The parenthesis that opens the last word, as in "f(int) (/lib/a.so (deleted))"; or NULL.
static const char *find_module(const char *start, const char *end) {
    if (end == start || end[-1] != ')')
        return NULL;
    // Each step back to a "(" pairs it with one more ")".
    const char *opening = end - 1, *closing = opening;
    do
        opening = memrchr(start, '(', (size_t)(opening - start));
    while (opening && (closing = memrchr(opening, ')', (size_t)(closing - opening))));
    return opening && (opening == start || is_blank(opening[-1])) ? opening : NULL;
}

static struct word without_offset(const char *start, const char *end) {
    while (end > start && is_blank(end[-1]))
        end--;
    const char *plus = memrchr(start, '+', (size_t)(end - start));
    return (struct word){start,
                         (size_t)((plus && strncmp(plus, "+0x", 3) == 0 ? plus : end) - start)};
}

// -1 for no hexadecimal digit.
static int value_of_digit(char digit) {
    int letter = (digit | ('a' - 'A')) - 'a';
    return digit >= '0' && digit <= '9' ? digit - '0'
           : letter >= 0 && letter < 6  ? letter + 10
                                        : -1;
}

// NULL unless a hexadecimal word comes first. Otherwise what follows it.
static const char *parse_address(const char *text, uint64_t *address) {
    text = skip_blanks(text);
    text += text[0] == '0' && text[1] == 'x' ? 2 : 0;
    const char *start = text;
    *address = 0;
    for (int digit; (digit = value_of_digit(*text)) >= 0; text++)
        *address = *address << 4 | (uint64_t)digit;
    return text > start && (is_blank(*text) || !*text) ? skip_blanks(text) : NULL;
}

static bool ends_with_module(const char *text) {
    return *text && text[strlen(text) - 1] == ')';
}

static bool add_frame(struct reading *reading, const char *line) {
    struct perf_frame frame = {0};
    const char *symbol = parse_address(line, &frame.address);
    if (!symbol || reading->texts.count > MOST_FRAME_BYTES)
        return false;
    const char *end = symbol + strlen(symbol), *module = find_module(symbol, end);
    frame.function = keep_word(reading, without_offset(symbol, module ? module : end));
    frame.module = keep_word(reading, module ? (struct word){module + 1, (size_t)(end - module - 2)}
                                             : (struct word){"", 0});
    frame.is_inlined = strcmp(text_at(reading, frame.module), "inlined") == 0;
    if (importer_allows_depth(reading->importer, reading->frames.count + 1))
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
        module = frame->is_inlined ? module : is_unknown(own) ? "" : own;
        if (!sample->subject && *module)
            sample->flags |= ITEM_COMPLETE;
        if (!i && frame->address >= KERNEL_ADDRESSES)
            sample->flags |= ITEM_IN_KERNEL;
        struct import_frame named = {function, frame->line ? text_at(reading, frame->file) : NULL,
                                     frame->line};
        uint32_t location = importer_location(reading->importer, module, frame->address, &named,
                                              !is_unknown(function));
        sample->subject = importer_stack(reading->importer, sample->subject, location);
    }
    if (reading->state == IN_SAMPLE)
        importer_add(reading->importer, sample, NULL);
    reading->state = OUTSIDE;
    reading->frames.count = reading->texts.count = 0;
}

static void choose_event(struct reading *reading, const struct perf_header *header) {
    const char *event = reading->event = string_copy((const char *)reading->key.items);
    if (!header->period) {
        importer_note(reading->importer, "the samples have no periods: each is shown as 1 ms");
    } else if (!strstr(event, "-clock")) {
        importer_takes_unit(reading->importer, *event ? event : "events");
    }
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
    perf_event_key(header->event, &reading->key);
    if (!reading->event)
        choose_event(reading, header);
    if (strcmp(reading->event, (const char *)reading->key.items) != 0) {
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
    if (ends_with_module(header->rest))
        add_frame(reading, header->rest);
}

// The field `srcline` puts "file.c:12" or "library[4f20]" below each frame.
static bool take_source_line(struct reading *reading, const char *line) {
    static const char inlined[] = " (inlined)";
    const char *start = skip_blanks(line), *end = start + strlen(start);
    bool is_inlined =
        (size_t)(end - start) > strlen(inlined) && strcmp(end - strlen(inlined), inlined) == 0;
    end -= is_inlined ? strlen(inlined) : 0;
    const char *mark = strrchr(start, ':');
    bool has_number = mark && mark + 1 < end && mark + 1 + strspn(mark + 1, "0123456789") == end;
    if (!has_number && (start + strcspn(start, " \t") != end || end[-1] != ']'))
        return false;
    if (!reading->frames.count)
        return true;
    struct perf_frame *frame = ARRAY_LAST(&reading->frames);
    frame->is_inlined |= is_inlined;
    if (has_number && !frame->line && (frame->line = (uint32_t)strtoul(mark + 1, NULL, 10)))
        frame->file = keep_word(reading, (struct word){start, (size_t)(mark - start)});
    return true;
}

// Writers indent in all ways, and a command such as "cc1" is an address too. But a header has a
// colon after its time or event.
static bool starts_sample(const struct reading *reading, const char *line,
                          struct perf_header *header) {
    const char *colon = strchr(line, ':');
    while (colon && colon[1] && !is_blank(colon[1]))
        colon = strchr(colon + 1, ':');
    uint64_t address;
    return colon && perf_header_parse(line, header) &&
           (header->has_time || reading->state == OUTSIDE || *line != '\t' ||
            !parse_address(line, &address));
}

static bool read_line(void *context, char *line) {
    struct reading *reading = context;
    struct perf_header header;
    if (!*line)
        finish_sample(reading);
    else if (starts_sample(reading, line, &header))
        start_sample(reading, &header);
    else if (reading->state == OUTSIDE || (!is_blank(*line) && !ends_with_module(line)))
        return false;
    else
        return reading->state == IN_OTHER_EVENT || add_frame(reading, line) ||
               take_source_line(reading, line);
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
    ARRAY_FREE(&reading.key);
    ARRAY_FREE(&reading.frames);
    ARRAY_FREE(&reading.texts);
    return is_read;
}

// The second is from a machine of the other byte order.
bool perf_data_recognizes(struct chunk start) {
    return strncmp(start.bytes, "PERFILE2", strlen("PERFILE2")) == 0 ||
           strncmp(start.bytes, "2ELIFREP", strlen("2ELIFREP")) == 0;
}
