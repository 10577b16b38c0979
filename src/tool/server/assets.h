// The files of the page. The build generates their definitions from viewer/.
#pragma once

#include <stddef.h>

struct asset {
    const char *name;
    const char *type;
    const unsigned char *data;
    size_t size;
};

// Ends with one whose name is NULL.
extern const struct asset page_assets[];
// Why there are none, or "".
extern const char page_absence[];
