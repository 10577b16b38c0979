#include "convert/import/chrome_parser.h"

#include "base/numbers.h"
#include "convert/import/decimal.h"

// Members that are no single text.
enum { IGNORED = CHROME_MEMBERS, ARGUMENTS, ID_PAIR, EVENT_LIST, SYSTEM_EVENTS };
enum { ARGUMENT_OVERHEAD = 3 };

#define KEY(text, member)                                                                          \
    { text, sizeof(text) - 1, member }
static const struct key {
    const char *text;
    size_t length;
    int member;
} keys[] = {
    KEY("ph", MEMBER_PHASE),
    KEY("ts", MEMBER_TIME),
    KEY("pid", MEMBER_PID),
    KEY("tid", MEMBER_TID),
    KEY("name", MEMBER_NAME),
    KEY("cat", MEMBER_CATEGORY),
    KEY("dur", MEMBER_DURATION),
    KEY("args", ARGUMENTS),
    KEY("tdur", MEMBER_THREAD_DURATION),
    KEY("id", MEMBER_ID),
    KEY("id2", ID_PAIR),
    KEY("scope", MEMBER_SCOPE),
    KEY("bind_id", MEMBER_BIND_ID),
    KEY("flow_in", MEMBER_FLOW_IN),
    KEY("flow_out", MEMBER_FLOW_OUT),
    KEY("sf", MEMBER_FRAME),
    KEY("traceEvents", EVENT_LIST),
    KEY("systemTraceEvents", SYSTEM_EVENTS),
};

static int member_named(const unsigned char *text, size_t length) {
    // Unrolled, the comparisons are with constants and need no call.
#pragma GCC unroll 32
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].length == length && memcmp(keys[i].text, text, keys[i].length) == 0)
            return keys[i].member;
    return IGNORED;
}

// Appends as much as `room` allows. A NUL would end the text, and becomes a blank.
static inline size_t append(struct chrome_parser *parser, const void *text, size_t length,
                            size_t room) {
    struct bytes *texts = &parser->event.texts;
    parser->is_cut |= length > room;
    length = min_u64(length, room);
    ARRAY_RESERVE(texts, texts->count + length + 1);
    uint8_t *out = texts->items + texts->count;
    memcpy(out, text, length);
    out[length] = '\0';
    if (memchr(text, '\0', length))
        for (size_t i = 0; i < length; i++)
            out[i] = out[i] ? out[i] : ' ';
    texts->count += length;
    return length;
}

// Ends the previous text, and returns the offset of the next.
static inline size_t start_text(struct chrome_parser *parser) {
    struct bytes *texts = &parser->event.texts;
    ARRAY_RESERVE(texts, texts->count + 2);
    texts->items[++texts->count] = '\0';
    return texts->count;
}

static void append_to_argument(struct chrome_parser *parser, const void *text, size_t length) {
    size_t room = IMPORT_LONGEST_TEXT - min_u64(IMPORT_LONGEST_TEXT, parser->arguments_size);
    parser->arguments_size += append(parser, text, length, room);
}

static void start_argument(struct chrome_parser *parser, const void *key, size_t length) {
    parser->needs_comma = false;
    if ((parser->arguments_size += ARGUMENT_OVERHEAD) >= IMPORT_LONGEST_TEXT)
        return;
    struct chrome_argument argument = {.key = start_text(parser)};
    append_to_argument(parser, key, length);
    argument.value = start_text(parser);
    ARRAY_PUSH(&parser->event.arguments, argument);
}

// A token inside an argument's value, or the whole of it.
static void append_token(struct chrome_parser *parser, const void *text, size_t length,
                         bool is_quoted) {
    append_to_argument(parser, ",", parser->needs_comma);
    append_to_argument(parser, "\"", is_quoted);
    append_to_argument(parser, text, length);
    append_to_argument(parser, "\"", is_quoted);
    parser->needs_comma = true;
}

static bool is_in_arguments(const struct chrome_parser *parser) {
    return parser->event_depth && parser->member == ARGUMENTS;
}

// What a list holds besides events.
static void count_stray_value(struct chrome_parser *parser) {
    uint64_t *faults = parser->translator.importer->faults;
    faults[FAULT_MALFORMED] += parser->depth == parser->list_depth && !parser->event_depth;
}

static int take_value(struct chrome_parser *parser, const void *text, size_t length,
                      bool is_string) {
    parser->tokens++;
    json_profiles_value(&parser->profiles, text, length);
    if (parser->event_depth && parser->member < CHROME_MEMBERS &&
        !parser->event.members[parser->member]) {
        parser->event.members[parser->member] = start_text(parser);
        append(parser, text, length, IMPORT_LONGEST_TEXT);
    } else if (is_in_arguments(parser)) {
        if (parser->depth == parser->event_depth)
            start_argument(parser, "args", strlen("args"));
        bool is_nested = parser->depth > parser->event_depth + 1;
        if (!is_nested && parser->event.arguments.count)
            ARRAY_LAST(&parser->event.arguments)->is_string = is_string;
        append_token(parser, text, length, is_string && is_nested);
    } else if (parser->member == SYSTEM_EVENTS && parser->depth == 1 && length) {
        importer_note(parser->translator.importer,
                      "left out the kernel's events in systemTraceEvents");
    } else {
        count_stray_value(parser);
    }
    return true;
}

static int on_null(void *context) {
    struct chrome_parser *parser = context;
    bool is_shown = is_in_arguments(parser) && parser->depth > parser->event_depth;
    if (is_in_arguments(parser) && !is_shown) {
        json_profiles_value(&parser->profiles, "", 0);
        return true;
    }
    return take_value(parser, "null", is_shown ? strlen("null") : 0, false);
}

static int on_boolean(void *context, int truth) {
    const char *word = truth ? "true" : "false";
    return take_value(context, word, strlen(word), false);
}

static bool is_id(int member) {
    return member == MEMBER_PID || member == MEMBER_TID || member == MEMBER_ID ||
           member == MEMBER_LOCAL_ID || member == MEMBER_BIND_ID;
}

static bool is_all_digits(const char *text, size_t length) {
    while (length && text[length - 1] >= '0' && text[length - 1] <= '9')
        length--;
    return !length;
}

// Ids are compared as text, and a writer that has only doubles spells 7 as 7.0 or 7e0.
static int on_number(void *context, const char *text, size_t length) {
    struct chrome_parser *parser = context;
    struct plain_number plain;
    if (is_id(parser->member) && !is_all_digits(text, length) &&
        decimal_respell(text, length, &plain))
        return take_value(parser, plain.text, strlen(plain.text), false);
    return take_value(parser, text, length, false);
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    return take_value(context, text, length, true);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    struct chrome_parser *parser = context;
    parser->tokens_at_key = ++parser->tokens;
    if (parser->depth == parser->event_depth || parser->depth == 1) {
        parser->member = member_named(text, length);
        parser->has_members = true;
        if (parser->member < CHROME_MEMBERS)
            return true; // no profile has these, and they are most of a file's keys
    } else if (is_in_arguments(parser) && parser->depth == parser->event_depth + 1) {
        start_argument(parser, text, length);
    } else if (is_in_arguments(parser)) {
        append_token(parser, text, length, true);
        append_to_argument(parser, ":", 1);
        parser->needs_comma = false;
    } else if (parser->member == ID_PAIR) {
        parser->member = length == strlen("local") && memcmp(text, "local", length) == 0
                             ? MEMBER_LOCAL_ID
                             : MEMBER_ID;
    }
    json_profiles_key(&parser->profiles, (const char *)text, length);
    return true;
}

static void start_event(struct chrome_parser *parser) {
    struct chrome_event *event = &parser->event;
    event->texts.count = event->arguments.count = parser->arguments_size = 0;
    memset(event->members, 0, sizeof event->members);
    append(parser, "", 0, 0);
    json_profiles_start_event(&parser->profiles);
    parser->event_depth = parser->depth + 1;
    parser->member = IGNORED;
    parser->has_members = parser->is_cut = false;
}

// Writers often end the list with an empty object, to spare themselves the last comma.
static void finish_event(struct chrome_parser *parser) {
    parser->has_found_events |= parser->event.members[MEMBER_PHASE] != 0;
    if (parser->has_members &&
        !json_profiles_take_event(&parser->profiles, &parser->event, parser->depth == 1)) {
        parser->translator.importer->faults[FAULT_CUT_TEXT] += parser->is_cut;
        chrome_translate(&parser->translator, &parser->event);
    }
    parser->event_depth = 0;
    parser->member = IGNORED;
}

static int open_container(struct chrome_parser *parser, char bracket) {
    parser->tokens++;
    bool is_outside_events = !parser->event_depth && parser->depth == parser->list_depth;
    if (bracket == '{' && is_outside_events) {
        start_event(parser);
    } else if (bracket == '[' &&
               (!parser->depth || (parser->depth == 1 && parser->member == EVENT_LIST))) {
        parser->list_depth = parser->depth + 1;
        parser->event_depth = 0;
        parser->member = IGNORED;
        parser->has_found_events = true;
    } else if (is_in_arguments(parser) && parser->depth > parser->event_depth) {
        append_token(parser, &bracket, 1, false);
        parser->needs_comma = false;
    } else if (is_in_arguments(parser) && bracket == '[') {
        start_argument(parser, "args", strlen("args"));
    } else {
        count_stray_value(parser);
    }
    parser->brackets[parser->depth] = bracket;
    if (++parser->depth > JSON_DEEPEST)
        parser->fault = "arrays and objects nest more than 256 deep";
    else
        json_profiles_open(&parser->profiles, bracket);
    return !parser->fault;
}

static int close_container(struct chrome_parser *parser, char bracket) {
    parser->tokens++;
    json_profiles_close(&parser->profiles);
    if (parser->depth == parser->event_depth) {
        finish_event(parser);
    } else if (parser->depth == parser->list_depth) {
        parser->list_depth = 0;
    } else if (is_in_arguments(parser) && parser->depth > parser->event_depth + 1) {
        append_to_argument(parser, &bracket, 1);
        parser->needs_comma = true;
    }
    parser->depth--;
    return true;
}

static int on_start_object(void *context) {
    return open_container(context, '{');
}

static int on_end_object(void *context) {
    return close_container(context, '}');
}

static int on_start_array(void *context) {
    return open_container(context, '[');
}

static int on_end_array(void *context) {
    return close_container(context, ']');
}

const yajl_callbacks chrome_parser_callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_start_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end_object,
    .yajl_start_array = on_start_array,
    .yajl_end_array = on_end_array,
};

void chrome_parser_free(struct chrome_parser *parser) {
    ARRAY_FREE(&parser->event.texts);
    ARRAY_FREE(&parser->event.arguments);
    ARRAY_FREE(&parser->translator.text);
    json_profiles_free(&parser->profiles);
}
