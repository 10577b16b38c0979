// Each kind of hook says what is to stand for a function that a module imports or looks up.
#pragma once

#include "hooks/windows/loaded.h"

struct import {
    const struct loaded *caller;
    const char *name;
    uint64_t function;
};

// Each returns the address of its hook, or 0 if the function is not one of its own. Any thread may
// ask, and none takes the loader's lock.
uint64_t heap_replacement(const struct import *import);
uint64_t given_text_replacement(const struct import *import); // a part of the heap's
uint64_t gl_replacement(const struct import *import);
uint64_t children_replacement(const struct import *import);

// Before the first of those, if the heap is to be recorded.
void heap_start(void);
// Before the first of those. `self` is the handle of this DLL.
void children_start(void *self);
