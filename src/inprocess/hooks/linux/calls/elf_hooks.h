// Makes the hooks of PLT entries and of function pointers. Only while the modules are held.
#pragma once

#include "hooks/calls/hook_table.h"
#include "hooks/linux/calls/rules.h"

#pragma GCC visibility push(hidden)

// The hook of a PLT entry, or NULL if its calls are of no interest.
struct hook *hook_for_call(struct reference wanted, const struct loaded *caller, uint64_t *entry);
// What is to stand for the address of that function: a stub, or the address itself.
uint64_t hook_for_pointer(struct reference wanted, uint64_t function);
// The same for a function of Vulkan's. This one holds the modules itself.
uint64_t hook_for_vulkan_pointer(const char *name, uint64_t function);

#pragma GCC visibility pop
