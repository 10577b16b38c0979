#include "convert/import/json_places.h"

#define MEMBER(key, type, place)                                                                   \
    { key, sizeof(key) - 1, type, place }
#define EACH(type, place)                                                                          \
    { NULL, 0, type, place }
#define STEPS(...) ((const struct json_step[]){__VA_ARGS__, {0}})

// An outermost object may be an event, and the oldest .cpuprofile nests its nodes, from "head" on.
const struct json_step *const json_steps[JSON_PLACES] = {
    [AT_START] = STEPS(EACH('{', AT_TOP), EACH('[', AT_EVENTS)),
    [AT_TOP] =
        STEPS(MEMBER("args", '{', AT_ARGUMENTS), MEMBER("stack", '[', CHROME_STACK),
              MEMBER("traceEvents", '[', AT_EVENTS), MEMBER("stackFrames", '{', CHROME_FRAMES),
              MEMBER("samples", '[', AT_TOP_SAMPLES), MEMBER("nodes", '[', V8_NODES),
              MEMBER("head", '{', V8_NODE), MEMBER("startTime", JSON_SCALAR, V8_START),
              MEMBER("timeDeltas", '[', V8_DELTAS), MEMBER("timestamps", '[', V8_TIMES),
              MEMBER("shared", '{', SCOPE_SHARED), MEMBER("profiles", '[', SCOPE_PROFILES),
              MEMBER("activeProfileIndex", JSON_SCALAR, SCOPE_ACTIVE)),
    [AT_TOP_SAMPLES] = STEPS(EACH(JSON_SCALAR, V8_SAMPLE), EACH('{', CHROME_SAMPLE)),
    [AT_EVENTS] = STEPS(EACH('{', AT_EVENT)),
    [AT_EVENT] = STEPS(MEMBER("args", '{', AT_ARGUMENTS), MEMBER("stack", '[', CHROME_STACK)),
    [AT_ARGUMENTS] = STEPS(MEMBER("data", '{', V8_DATA)),

    [V8_DATA] =
        STEPS(MEMBER("cpuProfile", '{', V8_PROFILE), MEMBER("startTime", JSON_SCALAR, V8_START),
              MEMBER("timeDeltas", '[', V8_DELTAS), MEMBER("lines", '[', V8_LINES)),
    [V8_PROFILE] =
        STEPS(MEMBER("nodes", '[', V8_NODES), MEMBER("samples", '[', V8_SAMPLES),
              MEMBER("startTime", JSON_SCALAR, V8_START), MEMBER("timeDeltas", '[', V8_DELTAS)),
    [V8_NODES] = STEPS(EACH('{', V8_NODE)),
    [V8_NODE] =
        STEPS(MEMBER("id", JSON_SCALAR, V8_NODE_ID), MEMBER("parent", JSON_SCALAR, V8_PARENT),
              MEMBER("children", '[', V8_CHILDREN), MEMBER("callFrame", '{', V8_CALL_FRAME),
              MEMBER("functionName", JSON_SCALAR, V8_FUNCTION), MEMBER("url", JSON_SCALAR, V8_URL),
              MEMBER("lineNumber", JSON_SCALAR, V8_FUNCTION_LINE)),
    [V8_CHILDREN] = STEPS(EACH(JSON_SCALAR, V8_CHILD), EACH('{', V8_NODE)),
    [V8_CALL_FRAME] =
        STEPS(MEMBER("functionName", JSON_SCALAR, V8_FUNCTION), MEMBER("url", JSON_SCALAR, V8_URL),
              MEMBER("lineNumber", JSON_SCALAR, V8_FUNCTION_LINE)),
    [V8_SAMPLES] = STEPS(EACH(JSON_SCALAR, V8_SAMPLE)),
    [V8_DELTAS] = STEPS(EACH(JSON_SCALAR, V8_DELTA)),
    [V8_TIMES] = STEPS(EACH(JSON_SCALAR, V8_TIME)),
    [V8_LINES] = STEPS(EACH(JSON_SCALAR, V8_LINE)),

    [CHROME_FRAMES] = STEPS(EACH('{', CHROME_FRAME)),
    [CHROME_FRAME] = STEPS(MEMBER("name", JSON_SCALAR, CHROME_FRAME_NAME),
                           MEMBER("category", JSON_SCALAR, CHROME_FRAME_CATEGORY),
                           MEMBER("parent", JSON_SCALAR, CHROME_FRAME_PARENT)),
    [CHROME_STACK] = STEPS(EACH(JSON_SCALAR, CHROME_STACK_FRAME)),
    [CHROME_SAMPLE] = STEPS(MEMBER("ts", JSON_SCALAR, CHROME_SAMPLE_TIME),
                            MEMBER("pid", JSON_SCALAR, CHROME_SAMPLE_PID),
                            MEMBER("tid", JSON_SCALAR, CHROME_SAMPLE_TID),
                            MEMBER("sf", JSON_SCALAR, CHROME_SAMPLE_FRAME),
                            MEMBER("name", JSON_SCALAR, CHROME_SAMPLE_EVENT),
                            MEMBER("weight", JSON_SCALAR, CHROME_SAMPLE_WEIGHT)),

    [SCOPE_SHARED] = STEPS(MEMBER("frames", '[', SCOPE_FRAMES)),
    [SCOPE_FRAMES] = STEPS(EACH('{', SCOPE_FRAME)),
    [SCOPE_FRAME] =
        STEPS(MEMBER("name", JSON_SCALAR, SCOPE_FUNCTION), MEMBER("file", JSON_SCALAR, SCOPE_FILE),
              MEMBER("line", JSON_SCALAR, SCOPE_LINE)),
    [SCOPE_PROFILES] = STEPS(EACH('{', SCOPE_PROFILE)),
    [SCOPE_PROFILE] =
        STEPS(MEMBER("name", JSON_SCALAR, SCOPE_NAME), MEMBER("unit", JSON_SCALAR, SCOPE_UNIT),
              MEMBER("startValue", JSON_SCALAR, SCOPE_START),
              MEMBER("endValue", JSON_SCALAR, SCOPE_END), MEMBER("samples", '[', SCOPE_SAMPLES),
              MEMBER("weights", '[', SCOPE_WEIGHTS), MEMBER("events", '[', SCOPE_EVENTS)),
    [SCOPE_SAMPLES] = STEPS(EACH('[', SCOPE_STACK)),
    [SCOPE_STACK] = STEPS(EACH(JSON_SCALAR, SCOPE_STACK_FRAME)),
    [SCOPE_WEIGHTS] = STEPS(EACH(JSON_SCALAR, SCOPE_WEIGHT)),
    [SCOPE_EVENTS] = STEPS(EACH('{', SCOPE_EVENT)),
    [SCOPE_EVENT] = STEPS(MEMBER("type", JSON_SCALAR, SCOPE_EVENT_TYPE),
                          MEMBER("at", JSON_SCALAR, SCOPE_EVENT_AT),
                          MEMBER("frame", JSON_SCALAR, SCOPE_EVENT_FRAME)),
};
