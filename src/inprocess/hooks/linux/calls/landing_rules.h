// Fits the landings' unwind rules to the running kernel, in this library's own memory.
#pragma once

// Before the first hooked call.
__attribute__((visibility("hidden"))) void landing_rules_fit(void);
