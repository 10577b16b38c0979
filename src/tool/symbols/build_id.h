#pragma once

#include <stddef.h>

enum { BUILD_ID_MOST_BYTES = 64 };

struct build_id {
    char text[2 * BUILD_ID_MOST_BYTES + 1]; // in hexadecimal, or ""
};

struct build_id build_id_of(const void *bytes, size_t size);
