// One event of Chrome's Trace Event Format, as the parser gathers it, and what becomes of it.
#pragma once

#include "convert/import/importer.h"

enum chrome_member {
    MEMBER_PHASE,
    MEMBER_NAME,
    MEMBER_CATEGORY,
    MEMBER_PID,
    MEMBER_TID,
    MEMBER_TIME,
    MEMBER_DURATION,
    MEMBER_THREAD_DURATION,
    MEMBER_ID,
    MEMBER_LOCAL_ID,
    MEMBER_SCOPE,
    MEMBER_BIND_ID,
    MEMBER_FLOW_IN,
    MEMBER_FLOW_OUT,
    MEMBER_FRAME,
    CHROME_MEMBERS
};

struct chrome_argument {
    size_t key, value; // offsets in `texts`; a nested value is kept as JSON
    bool is_string;
};

struct chrome_event {
    struct bytes texts;             // starts with an empty one, for what is missing
    size_t members[CHROME_MEMBERS]; // offsets in `texts`
    ARRAY(struct chrome_argument) arguments;
};

static inline const char *chrome_text(const struct chrome_event *event, size_t offset) {
    return (const char *)event->texts.items + offset;
}

static inline const char *chrome_member(const struct chrome_event *event,
                                        enum chrome_member which) {
    return chrome_text(event, event->members[which]);
}

const char *chrome_pid(const struct chrome_event *event);
uint32_t chrome_thread(struct importer *importer, const struct chrome_event *event);
// From microseconds.
bool chrome_parse_time(struct importer *importer, const char *text, size_t length, int64_t *ns);

// Zero-initialised but for `importer` it is ready.
struct chrome_translator {
    struct importer *importer;
    struct bytes text;
    bool unsupported_phases[UINT8_MAX + 1];
};

void chrome_translate(struct chrome_translator *translator, const struct chrome_event *event);
// Says what had no counterpart.
void chrome_translator_explain(struct chrome_translator *translator);
