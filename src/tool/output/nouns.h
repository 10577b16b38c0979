// A count with its noun.
#pragma once

#include <stdint.h>

struct counted_noun {
    char text[64];
};

// "1 zone", "1,200 zones". A noun that ends in s takes "es".
struct counted_noun format_counted(uint64_t count, const char *noun);
