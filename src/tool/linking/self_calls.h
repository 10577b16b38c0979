// Reads a function's machine code for calls that lead back to it.
#pragma once

#include "linking/linked_file.h"

// Whether it calls its own name, or is the endless loop that a compiler makes of such a call.
bool function_calls_itself(const struct linked_file *file, const struct definition *function);
