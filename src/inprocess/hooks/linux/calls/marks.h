// USDT probes: see wire/probes.h.
#pragma once

// For arch_keeping_vectors(). In place of a call, its `struct hooked_call` has the registers.
__attribute__((visibility("hidden"))) void marks_record(void *context);
