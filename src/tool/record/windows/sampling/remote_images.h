// The executable and the DLLs of another process, as far as its stacks have led to them.
//
// Nothing reports an unloading, so each walk checks the images that it passes once more.
// Start it zero-initialised, with the first group set. One thread at a time.
#pragma once

#include "record/stacks/address_space.h"

#include <windows.h>

struct remote_image;

struct remote_images {
    HANDLE process;
    uint32_t pid;
    struct modules *modules;

    ARRAY(struct remote_image) known;
    uint64_t walk;
    bool have_changed; // during this walk, whose places are then not to be used
};

void remote_images_start_walk(struct remote_images *images);
// False if no code is there.
bool remote_images_find(struct remote_images *images, uint64_t address, struct code_place *place);
// The same from what earlier walks found, with no system call.
bool remote_images_recall(const struct remote_images *images, uint64_t address,
                          struct code_place *place);
void remote_images_free(struct remote_images *images);

// The path with a drive letter for one that starts at a device. To be freed.
char *path_of_nt_path(const char *nt_path);
