#include "convert/import/perf_event.h"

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

void perf_event_key(struct word event, struct bytes *key) {
    size_t core = length_of_core(event);
    key->count = 0;
    if (core)
        put_without_core(event.text + core, event.text + event.length, key);
    else
        bytes_put(key, event.text, event.length);
    ARRAY_PUSH(key, '\0');
}
