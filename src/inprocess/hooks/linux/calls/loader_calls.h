// Calls of the loader, of C++'s runtime and of Vulkan's lookups, which need more than a landing.
#pragma once

// For arch_keeping_vectors(), with a `struct hooked_call`. It may change the arguments and the
// target.
__attribute__((visibility("hidden"))) void loader_calls_prepare(void *context);
