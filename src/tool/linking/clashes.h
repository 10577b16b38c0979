// Symbols that two files of one process define, and whose references the first one captures.
#pragma once

#include "linking/linked_file.h"

struct clash {
    const char *symbol;
    const struct linked_file *winner, *loser;
    bool calls_itself;  // the winner's function does, where it would seem to call the loser's
    const char *excuse; // why that is normal, or NULL
    struct file_list captured; // they link the loser, or are it, and get the winner's definition
};

// Zero-initialised it is empty.
struct clashes {
    ARRAY(struct clash) rows;
    struct interner keys;   // their ids are the rows' numbers
    struct file_list files; // all that were checked
};

// `loaded` has the files of one process in the order of loading, the executable first. Those that
// come after its libraries count as opened by dlopen with RTLD_LOCAL.
void clashes_add_process(struct clashes *clashes, const struct file_list *loaded);
// The worst first. Nothing can be added after that.
void clashes_sort(struct clashes *clashes);
void clashes_free(struct clashes *clashes);
