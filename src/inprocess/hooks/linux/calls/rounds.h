// Whether hooks record. In a running process that changes as recorders come and go.
#pragma once

#ifdef WEFT_ATTACHED
#include "hooks/linux/patches/gate.h"
#define ROUND_GOES_ON() gate_stays_open()
#define ROUND_CATCH_UP() gate_catch_up()
#else
#define ROUND_GOES_ON() true
#define ROUND_CATCH_UP() true
#endif
