// See arch/trampolines.h. The assembler reads this too.
#pragma once

#define ARCH_LANDING_BYTES 32
#define ARCH_JUMP_BYTES 5 // of the jump that a patch writes
