// Follows the tokens of a JSON file, and gathers each event in it.
//
// Events are the objects in an outermost array, or in the "traceEvents" of an outermost object, or
// else outermost objects themselves, as in a file with one on each line.
#pragma once

#include "convert/import/json_profiles.h"

#include <yajl/yajl_parse.h>

// Zero-initialised but for the two importers it is ready.
struct chrome_parser {
    struct chrome_translator translator;
    struct json_profiles profiles; // gets every token too
    struct chrome_event event;
    uint64_t tokens, tokens_at_key; // equal where a value must follow
    const char *fault;              // why a callback stopped the parser
    bool has_found_events;

    char brackets[JSON_DEEPEST + 1];
    unsigned depth;       // of the containers that are open
    unsigned list_depth;  // inside the list of events, or 0 if it is not open
    unsigned event_depth; // inside the event, or 0 if none is open
    int member;           // that is being read
    bool has_members, is_cut, needs_comma;
    size_t arguments_size;
};

extern const yajl_callbacks chrome_parser_callbacks;
void chrome_parser_free(struct chrome_parser *parser);
