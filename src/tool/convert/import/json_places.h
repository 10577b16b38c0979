// Follows the path through a JSON file, and knows the places in it that hold parts of profiles.
// Members come in any order, and the content alone tells the format, so all are looked for at once.
#pragma once

#include "os/invariant.h"

#include <string.h>

enum { JSON_DEEPEST = 256 };

enum json_place {
    AT_START,
    AT_NOTHING, // of interest
    AT_TOP,
    AT_TOP_SAMPLES, // numbers in a .cpuprofile, objects in Chrome JSON
    AT_EVENTS,
    AT_EVENT,
    AT_ARGUMENTS,

    V8_DATA,
    V8_PROFILE,
    V8_START,
    V8_NODES,
    V8_NODE,
    V8_NODE_ID,
    V8_PARENT,
    V8_CHILDREN,
    V8_CHILD,
    V8_CALL_FRAME,
    V8_FUNCTION,
    V8_URL,
    V8_FUNCTION_LINE,
    V8_SAMPLES,
    V8_SAMPLE,
    V8_DELTAS,
    V8_DELTA,
    V8_TIMES,
    V8_TIME,
    V8_LINES,
    V8_LINE,

    CHROME_FRAMES,
    CHROME_FRAME,
    CHROME_FRAME_NAME,
    CHROME_FRAME_CATEGORY,
    CHROME_FRAME_PARENT,
    CHROME_STACK,
    CHROME_STACK_FRAME,
    CHROME_SAMPLE,
    CHROME_SAMPLE_TIME,
    CHROME_SAMPLE_PID,
    CHROME_SAMPLE_TID,
    CHROME_SAMPLE_FRAME,
    CHROME_SAMPLE_EVENT,
    CHROME_SAMPLE_WEIGHT,

    SCOPE_SHARED,
    SCOPE_FRAMES,
    SCOPE_FRAME,
    SCOPE_FUNCTION,
    SCOPE_FILE,
    SCOPE_LINE,
    SCOPE_ACTIVE,
    SCOPE_PROFILES,
    SCOPE_PROFILE,
    SCOPE_NAME,
    SCOPE_UNIT,
    SCOPE_START,
    SCOPE_END,
    SCOPE_SAMPLES,
    SCOPE_STACK,
    SCOPE_STACK_FRAME,
    SCOPE_WEIGHTS,
    SCOPE_WEIGHT,
    SCOPE_EVENTS,
    SCOPE_EVENT,
    SCOPE_EVENT_TYPE,
    SCOPE_EVENT_AT,
    SCOPE_EVENT_FRAME,
    JSON_PLACES
};

// The first place of each format.
enum { V8_PLACES = V8_DATA, CHROME_PLACES = CHROME_FRAMES, SCOPE_PLACES = SCOPE_SHARED };

enum { JSON_SCALAR = 1 };

// From a container to what is in it.
struct json_step {
    const char *key; // NULL for an array's elements, and for members of any name
    size_t length;
    char type; // its opening bracket, or JSON_SCALAR; 0 ends a list
    enum json_place place;
};

// By container; NULL where nothing in it is of interest.
extern const struct json_step *const json_steps[JSON_PLACES];

// Zero-initialised it is at the start of a file.
struct json_path {
    enum json_place places[JSON_DEEPEST + 1]; // of the open containers, from 1
    unsigned depth;
    const struct json_step *member; // that the last key named, or NULL
};

static inline enum json_place json_path_container(const struct json_path *path) {
    return path->places[path->depth];
}

// These are inline, since every token of a file of gigabytes passes them.
static inline void json_path_key(struct json_path *path, const char *text, size_t length) {
    path->member = NULL;
    for (const struct json_step *step = json_steps[json_path_container(path)]; step && step->key;
         step++)
        if (step->length == length && *step->key == *text && memcmp(step->key, text, length) == 0)
            path->member = step;
}

// The place of the next value. One of the wrong type has none.
static inline enum json_place json_path_value(struct json_path *path, char type) {
    const struct json_step *step = path->member;
    path->member = NULL;
    if (step)
        return step->type == type ? step->place : AT_NOTHING;
    for (step = json_steps[json_path_container(path)]; step && !step->key && step->type; step++)
        if (step->type == type)
            return step->place;
    return AT_NOTHING;
}

// Both give the container's place.
static inline enum json_place json_path_open(struct json_path *path, char bracket) {
    INVARIANT(path->depth < JSON_DEEPEST);
    enum json_place place = json_path_value(path, bracket);
    return path->places[++path->depth] = place;
}

static inline enum json_place json_path_close(struct json_path *path) {
    INVARIANT(path->depth);
    path->member = NULL;
    return path->places[path->depth--];
}
