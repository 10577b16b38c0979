// Ends the zones of instrumented functions that an exception has left without a word.
#pragma once

#include "record/drain/stream.h"

// `stack` is that of the handler.
void catches_take(struct stream *stream, uint32_t stack);
