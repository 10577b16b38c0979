// Where the values of a mark are, and what they mean.
#pragma once

#include "symbols/elf/described_elf.h"
#include "symbols/elf/usdt_notes.h"
#include "wire/probes.h"

// Fills in the operands up to the first that is not understood, and returns a signature for just
// those, to be freed. `given` is the user's signature, or NULL.
char *mark_values_find(const struct described_elf *described, const struct usdt_note *note,
                       const char *given, struct wire_operand operands[static WIRE_MOST_OPERANDS]);
