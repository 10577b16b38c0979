// The sites of functions that the compiler has instrumented. The recorder finds their names.
#pragma once

#include "runtime/core.h"

extern __attribute__((visibility("hidden"))) struct function_sites function_sites;

// 0 if there is no room left for the site.
uint32_t functions_site_id(uint64_t function);
// Whether any has got a site.
bool functions_are_in_use(void);
// For after a library was unloaded.
void functions_forget(void);
