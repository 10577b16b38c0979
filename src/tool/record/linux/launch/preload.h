// Finds the libraries that go into the program, and names them for LD_PRELOAD.
#pragma once

#include "base/error.h"

struct preload {
    char *folder;
    bool is_copy;
};

// To be freed. NULL if the installation is incomplete.
char *preload_installed_folder(struct error *error);
// The installed folder will not do if LD_PRELOAD cannot spell its name, or if the program may
// become a user who cannot read it. A temporary copy then stands in.
bool preload_find(struct preload *preload, struct error *error);
// The entry for the environment, with libweft-NAME.so for each name ahead of what the user has
// there. `names` ends with NULL. To be freed.
char *preload_entry(const struct preload *preload, const char *const *names);
// `is_still_needed` if processes live on, whose children would fail to load a removed copy.
void preload_release(struct preload *preload, bool is_still_needed);
// The entry with which Vulkan's loader finds weft's layer. To be freed.
char *preload_vulkan_entry(const struct preload *preload);
