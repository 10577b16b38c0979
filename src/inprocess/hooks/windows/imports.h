// Leads the import tables of all modules, and the results of GetProcAddress, to the hooks.
#pragma once

#include <stdbool.h>

// Patches the modules that are loaded, and from then on each new one ahead of its DllMain.
// Without features, only the way to start a process is patched.
void imports_start(bool has_features);
