// The user for whom weft works.
#pragma once

#include <sys/types.h>

struct owner {
    uid_t user;
    gid_t group;
};

// For root under sudo it is the user that ran sudo, and otherwise this process's.
struct owner owner_of_files(void);
