// Writes the wire format of Protocol Buffers.
#pragma once

#include "base/bytes.h"

void proto_integer(struct bytes *out, unsigned field, uint64_t value);
void proto_fixed(struct bytes *out, unsigned field, uint64_t bits);
void proto_real(struct bytes *out, unsigned field, double value);
// Bytes that are not UTF-8, and controls but newlines, are spelled out.
void proto_text(struct bytes *out, unsigned field, const char *text);

// What is written between these two is a nested message, or a packed list of varints.
size_t proto_begin(struct bytes *out, unsigned field);
void proto_end(struct bytes *out, size_t begun);
