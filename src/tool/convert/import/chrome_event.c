#include "convert/import/chrome_event.h"

#include "base/units.h"
#include "convert/import/decimal.h"

#include <errno.h>
#include <xxhash.h>

enum { NS_DIGITS = 3 };
#define ASYNCHRONOUS_TRACKS (UINT64_C(1) << 63) // apart from those of threads

static const char *member_or(const struct chrome_event *event, enum chrome_member which,
                             const char *otherwise) {
    return *chrome_member(event, which) ? chrome_member(event, which) : otherwise;
}

const char *chrome_pid(const struct chrome_event *event) {
    return member_or(event, MEMBER_PID, "0");
}

static const char *name_of(const struct chrome_event *event) {
    return member_or(event, MEMBER_NAME, "(unnamed)");
}

static const char *id_of(const struct chrome_event *event) {
    return member_or(event, MEMBER_LOCAL_ID, chrome_member(event, MEMBER_ID));
}

uint32_t chrome_thread(struct importer *importer, const struct chrome_event *event) {
    return importer_thread(importer, chrome_pid(event),
                           member_or(event, MEMBER_TID, chrome_pid(event)));
}

bool chrome_parse_time(struct importer *importer, const char *text, size_t length, int64_t *ns) {
    return decimal_parse(text, length, NS_DIGITS, ns, &importer->has_rounded_times);
}

static bool parse_time(struct importer *importer, const char *text, int64_t *ns) {
    return chrome_parse_time(importer, text, strlen(text), ns);
}

static bool parse_whole(const char *text, int64_t least, int64_t most, int64_t *value) {
    struct plain_number plain;
    struct error ignored;
    return decimal_respell(text, strlen(text), &plain) &&
           parse_integer(plain.text, least, most, value, &ignored);
}

// Takes the arguments in which weft's own export keeps a zone's value and ending.
static bool take_as_field(struct item *item, const char *key, const char *value) {
    if (strcmp(key, "value") == 0 && parse_whole(value, INT64_MIN, INT64_MAX, &item->integer))
        return item->flags |= ITEM_HAS_VALUE;
    if (strcmp(key, "ended") == 0 && strcmp(value, "false") == 0)
        return item->flags |= ITEM_UNENDED;
    return false;
}

// Appends "key=value, ..." to the translator's text, and adds the item with that text.
static void add_with_arguments(struct chrome_translator *translator,
                               const struct chrome_event *event, struct item *item) {
    struct bytes *text = &translator->text;
    ARRAY_EACH (argument, &event->arguments) {
        const char *key = chrome_text(event, argument->key),
                   *value = chrome_text(event, argument->value);
        if (item->kind != ITEM_MESSAGE && !argument->is_string && take_as_field(item, key, value))
            continue;
        if (strcmp(key, "png") == 0 &&
            strcmp(chrome_member(event, MEMBER_CATEGORY), "frame_images") == 0)
            continue; // it would drown the list of messages
        if (text->count)
            bytes_put_text(text, ", ");
        if (text->count || strcmp(key, "text") != 0) {
            bytes_put_text(text, key);
            bytes_put_text(text, "=");
        }
        bytes_put_text(text, value);
    }
    item->text_length = (uint32_t)text->count;
    importer_add(translator->importer, item, (const char *)text->items);
}

static void add_complete(struct chrome_translator *translator, const struct chrome_event *event,
                         struct item *item) {
    struct importer *importer = translator->importer;
    int64_t dur_ns;
    bool has_duration =
        parse_time(importer, chrome_member(event, MEMBER_DURATION), &dur_ns) && dur_ns >= 0;
    importer->faults[FAULT_NO_DURATION] += !has_duration;
    has_duration = has_duration ||
                   (parse_time(importer, chrome_member(event, MEMBER_THREAD_DURATION), &dur_ns) &&
                    dur_ns >= 0);
    item->kind = ITEM_SPAN;
    item->thread = chrome_thread(importer, event);
    item->subject = importer_site(importer, name_of(event));
    item->end_ns = has_duration ? item->time_ns + dur_ns : ENDLESS;
    item->flags = has_duration ? 0 : ITEM_UNENDED;
    add_with_arguments(translator, event, item);
}

static uint64_t hash_more(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

// Events of one category and id belong together, in any process unless the id is local. They are
// shown on a thread that is named after the category.
static void place_asynchronous(struct chrome_translator *translator,
                               const struct chrome_event *event, bool nests, struct item *item) {
    uint64_t hash = hash_more(hash_more(0, chrome_member(event, MEMBER_CATEGORY)),
                              chrome_member(event, MEMBER_SCOPE));
    hash = hash_more(hash, *chrome_member(event, MEMBER_LOCAL_ID) ? chrome_pid(event) : "");
    item->track =
        hash_more(hash_more(hash, nests ? "" : name_of(event)), id_of(event)) | ASYNCHRONOUS_TRACKS;
    bytes_put_text(&translator->text, *chrome_member(event, MEMBER_CATEGORY) ? "async " : "async");
    bytes_put_string(&translator->text, chrome_member(event, MEMBER_CATEGORY));
    item->thread = importer_thread(translator->importer, chrome_pid(event),
                                   (const char *)translator->text.items);
    translator->text.count = 0;
}

static void add_edge(struct chrome_translator *translator, const struct chrome_event *event,
                     char phase, struct item *item) {
    item->kind = strchr("BbS", phase) ? ITEM_BEGIN : ITEM_END;
    if (phase == 'B' || phase == 'E')
        item->track = item->thread = chrome_thread(translator->importer, event);
    else
        place_asynchronous(translator, event, phase == 'b' || phase == 'e', item);
    if (item->kind == ITEM_BEGIN)
        item->subject = importer_site(translator->importer, name_of(event));
    item->name_hash = *chrome_member(event, MEMBER_NAME) ? hash_more(0, name_of(event)) | 1 : 0;
    add_with_arguments(translator, event, item);
}

// weft's own export says so of a mark that only begins or only ends a frame.
static enum trace_step step_of_frame_mark(const struct chrome_event *event) {
    int64_t step;
    ARRAY_EACH (argument, &event->arguments)
        if (strcmp(chrome_text(event, argument->key), "step") == 0 &&
            parse_whole(chrome_text(event, argument->value), TRACE_STEP_FIRST, TRACE_STEP_LAST,
                        &step))
            return (enum trace_step)step;
    return TRACE_STEP_BETWEEN;
}

// `role` says what the event is to those of the same id, or is NULL.
static void add_instant(struct chrome_translator *translator, const struct chrome_event *event,
                        const char *role, struct item *item) {
    item->thread = chrome_thread(translator->importer, event);
    if (strcmp(chrome_member(event, MEMBER_CATEGORY), "frame_marks") == 0) {
        item->kind = ITEM_FRAME_MARK;
        item->integer = step_of_frame_mark(event);
        item->subject = importer_site(translator->importer, name_of(event));
        importer_add(translator->importer, item, NULL);
        return;
    }
    item->kind = ITEM_MESSAGE;
    const char *parts[] = {name_of(event), " (", role, " ", id_of(event), ")"};
    for (size_t i = 0; i < (role ? COUNT_OF(parts) : 1); i++)
        bytes_put_text(&translator->text, parts[i]);
    add_with_arguments(translator, event, item);
}

// A number is kept as it is, unless it counts only within its process or scope.
static uint64_t flow_id_of(const struct chrome_event *event, const char *id, bool is_local) {
    struct plain_number plain;
    if (decimal_respell(id, strlen(id), &plain))
        id = plain.text;
    char *end;
    errno = 0;
    uint64_t number = strtoull(id, &end, strncasecmp(id, "0x", 2) == 0 ? 16 : 10);
    if (*end || errno || end == id)
        number = hash_more(0, id);
    if (is_local)
        number = hash_more(number, chrome_pid(event));
    return *chrome_member(event, MEMBER_SCOPE)
               ? hash_more(number, chrome_member(event, MEMBER_SCOPE))
               : number;
}

static void add_flow_step(struct importer *importer, const struct chrome_event *event,
                          struct item step, const char *name) {
    step.kind = ITEM_FLOW_STEP;
    step.thread = chrome_thread(importer, event);
    step.subject = importer_site(importer, name);
    importer_add(importer, &step, NULL);
}

// A step has no text, so its arguments go to a message. weft's own export has just the program's id
// there.
static void add_flow_event(struct chrome_translator *translator, const struct chrome_event *event,
                           char phase, struct item *item) {
    struct item step = {.time_ns = item->time_ns,
                        .flow_id =
                            flow_id_of(event, id_of(event), *chrome_member(event, MEMBER_LOCAL_ID)),
                        .integer = phase == 's'   ? TRACE_STEP_FIRST
                                   : phase == 'f' ? TRACE_STEP_LAST
                                                  : TRACE_STEP_BETWEEN};
    const struct chrome_argument *first = event->arguments.items;
    if (event->arguments.count == 1 &&
        strcmp(chrome_member(event, MEMBER_CATEGORY), "flows") == 0 &&
        strcmp(chrome_text(event, first->key), "id") == 0)
        step.flow_id = flow_id_of(event, chrome_text(event, first->value), false);
    else if (event->arguments.count)
        add_instant(translator, event, "in flow", item);
    add_flow_step(translator->importer, event, step, name_of(event));
}

// The newer form: any event may be a step, and only the id says of which flow.
static void add_bound_step(struct importer *importer, const struct chrome_event *event,
                           int64_t time_ns) {
    bool comes_in = strcmp(chrome_member(event, MEMBER_FLOW_IN), "true") == 0,
         goes_out = strcmp(chrome_member(event, MEMBER_FLOW_OUT), "true") == 0;
    struct item step = {.time_ns = time_ns,
                        .flow_id = flow_id_of(event, chrome_member(event, MEMBER_BIND_ID), false),
                        .integer = !comes_in   ? TRACE_STEP_FIRST
                                   : !goes_out ? TRACE_STEP_LAST
                                               : TRACE_STEP_BETWEEN};
    if (comes_in || goes_out)
        add_flow_step(importer, event, step, "flow");
}

// Each argument is a series of its own.
static void add_counters(struct chrome_translator *translator, const struct chrome_event *event,
                         struct item *item) {
    struct importer *importer = translator->importer;
    item->kind = ITEM_COUNTER;
    item->thread = chrome_thread(importer, event);
    importer->faults[FAULT_BAD_COUNTER] += !event->arguments.count;
    ARRAY_EACH (argument, &event->arguments) {
        const char *key = chrome_text(event, argument->key),
                   *value = chrome_text(event, argument->value);
        char *end;
        item->real = strtod(value, &end);
        if (*end || end == value) {
            importer->faults[FAULT_BAD_COUNTER]++;
            continue;
        }
        bool is_named = *key && strcmp(key, "value") != 0 && strcmp(key, name_of(event)) != 0;
        const char *parts[] = {name_of(event), *id_of(event) ? " " : "", id_of(event),
                               is_named ? "." : "", is_named ? key : ""};
        translator->text.count = 0;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            bytes_put_text(&translator->text, parts[i]);
        ARRAY_PUSH(&translator->text, '\0');
        item->subject = importer_site(importer, (const char *)translator->text.items);
        importer_add(importer, item, NULL);
    }
}

// Metadata other than names becomes facts about the trace.
static void add_metadata(struct importer *importer, const struct chrome_event *event) {
    const char *subject = name_of(event);
    ARRAY_EACH (argument, &event->arguments) {
        const char *key = chrome_text(event, argument->key),
                   *value = chrome_text(event, argument->value);
        bool is_name = strcmp(key, "name") == 0;
        if (is_name && strcmp(subject, "thread_name") == 0) {
            importer_name_thread(importer, chrome_thread(importer, event), value);
        } else if (is_name && strcmp(subject, "process_name") == 0) {
            importer_name_process(importer, importer_process(importer, chrome_pid(event)), value);
        } else {
            char *fact = string_format("%s of %s/%s: %s=%s", subject, chrome_pid(event),
                                       chrome_member(event, MEMBER_TID), key, value);
            trace_writer_add(importer->writer, TRACE_INFO, &(struct trace_info){"metadata", fact});
            free(fact);
        }
    }
}

static void add_timed(struct chrome_translator *translator, const struct chrome_event *event,
                      char phase, struct item *item) {
    if (*chrome_member(event, MEMBER_BIND_ID))
        add_bound_step(translator->importer, event, item->time_ns);
    if (phase == 'X') {
        add_complete(translator, event, item);
    } else if (strchr("BEbeSF", phase)) {
        add_edge(translator, event, phase, item);
    } else if (phase == 'C') {
        add_counters(translator, event, item);
    } else if (strchr("stf", phase)) {
        add_flow_event(translator, event, phase, item);
    } else {
        add_instant(translator, event, strchr("nTp", phase) ? "in async" : NULL, item);
    }
}

void chrome_translate(struct chrome_translator *translator, const struct chrome_event *event) {
    struct importer *importer = translator->importer;
    const char *phase = chrome_member(event, MEMBER_PHASE);
    struct item item = {0};
    bool has_phase = phase[0] && !phase[1];
    translator->text.count = 0;
    if (has_phase && *phase == 'M') {
        add_metadata(importer, event);
    } else if (has_phase && !strchr("XBEbeSFCstfiIRnTp", *phase)) {
        importer->faults[FAULT_UNSUPPORTED]++;
        translator->unsupported_phases[(uint8_t)*phase] = true;
    } else if (has_phase &&
               parse_time(importer, chrome_member(event, MEMBER_TIME), &item.time_ns)) {
        add_timed(translator, event, *phase, &item);
    } else {
        importer->faults[FAULT_MALFORMED]++;
    }
}

void chrome_translator_explain(struct chrome_translator *translator) {
    char phases[2 * COUNT_OF(translator->unsupported_phases) + 1] = "", *next = phases;
    for (int phase = 1; phase <= UINT8_MAX; phase++)
        if (translator->unsupported_phases[phase])
            next += sprintf(next, " %c", phase);
    if (*phases)
        importer_note(translator->importer, "weft has no counterpart for events of these phases:%s",
                      phases);
}
