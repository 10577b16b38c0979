// The changes whose effect is to be predicted, and what each of them applies to.
#pragma once

#include "analysis/path/slices.h"

enum { MOST_CHANGES = 8 };

// Whatever has that name takes that much less time: a function, a zone, a lock, a program, a
// thread, a file or a peer.
struct change {
    const char *name;
    double saving; // from 0 to 1
};

typedef uint8_t change_set; // a bit for each

struct changes {
    struct change all[MOST_CHANGES];
    size_t count;
    bool are_apart; // each is predicted alone, and not all together
    change_set applied;

    // What is known to apply, by id, with a bit above the set that says so.
    ARRAY(uint16_t) of_stacks, of_nests;
};

change_set changes_of_name(struct changes *changes, const char *name);
change_set changes_of_stack(struct changes *changes, const struct trace *trace, uint32_t stack);
change_set changes_of_nest(struct changes *changes, const struct slices *slices, uint32_t nest);
change_set changes_of_thread(struct changes *changes, struct slices *slices, uint32_t id);
// Whether the trace has anything of that name, at whatever time.
bool change_names_something(const struct change *change, struct slices *slices);
void changes_free(struct changes *changes);
