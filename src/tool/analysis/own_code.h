// Tells the program's own frames of a stack from those of the language's library and the loader.
#pragma once

#include "analysis/stack_walk.h"

// Whether it is a source file of C++'s or Rust's standard library.
bool file_is_of_language_library(const char *file);
// Whether it is the file of jemalloc, mimalloc or tcmalloc.
bool module_is_allocator(const char *path);
// The walk of a shown stack without the insides of the language's library: of `strdup`
// or `std::vector::push_back` just the function that the program called is kept.
struct stack_walk stack_walk_near_own_code(const struct trace *trace, uint32_t stack);

// A walk that ends at `main`, or after `room` frames. If none of those was the user's own, and not
// an installed library's, it then gives the first that is.
struct cut_walk {
    struct stack_walk walk;
    size_t room;
    bool has_users_frame;
    bool follows_gap; // frames were left out before this one
};
bool cut_walk_next(struct cut_walk *cut);

// The innermost frame of the user's own, as above, or NULL.
const struct trace_symbol *stack_users_frame(const struct trace *trace, uint32_t stack);
// The same among those that have a name, short of `main`.
const struct trace_symbol *stack_named_users_frame(const struct trace *trace, uint32_t stack);
// The innermost frame of the program's own code, or if there is none the innermost; NULL for 0.
const struct trace_symbol *stack_own_frame(const struct trace *trace, uint32_t stack);
// Whether the innermost function, apart from inlined ones, is of the language's library.
bool stack_is_in_language_library(const struct trace *trace, uint32_t stack);
// Whether the C or C++ runtime allocated there for itself, to keep until the process ends.
bool stack_is_runtimes_own(const struct trace *trace, uint32_t stack);
// Whether the loader allocated there, as for a thread's storage.
bool stack_is_loaders_own(const struct trace *trace, uint32_t stack);
