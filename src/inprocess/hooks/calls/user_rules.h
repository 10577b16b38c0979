// What the patterns of --calls say about a call.
#pragma once

#include "hooks/calls/gl_rules.h"

#pragma GCC visibility push(hidden)

struct call_ends {
    const char *name;
    const char *caller; // NULL may be any module
    const char *callee;
    const char *forwarder; // the module that was asked for the function, if that is another
};

// False if no pattern can record a function of that name. Safe anywhere.
bool user_rules_name(const char *name);
// With no caller, only the patterns that hold for all callers can exclude.
void user_rules_apply(struct verdict *verdict, struct call_ends ends);
// So that the user hears why a pattern has recorded nothing.
void user_rules_note_unhookable(struct call_ends ends);

#pragma GCC visibility pop
