// See arch/trampolines.h. The assembler reads this too.
#pragma once

#define ARCH_LANDING_BYTES 16
