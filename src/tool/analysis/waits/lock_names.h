// Knows the functions that take a lock, which may wait for it in any call.
#pragma once

#include <stdbool.h>

// The kind of lock that a well-known function of a server or a runtime takes, or NULL.
const char *lock_kind_taken_by(const char *function);
// Whether its own name, without class and parameters, has a word such as "lock" or "mutex".
bool function_name_says_lock(const char *function);
