// RFC 4648's base64, with padding.
#pragma once

#include "base/bytes.h"

void base64_put(struct bytes *out, const uint8_t *bytes, size_t size);
