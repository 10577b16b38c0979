// See arch/trampolines.h. The assembler reads this too.
#pragma once

#define ARCH_LANDING_BYTES 16
#define ARCH_JUMP_BYTES 4 // of the jump that a patch writes
