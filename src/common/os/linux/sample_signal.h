// The signal at which a thread samples itself: see hooks/linux/timer.c.
#pragma once

enum { SAMPLE_SIGNAL = 33 };
