#include "base/linux/owner.h"

#include "base/units.h"

#include <stdlib.h>
#include <unistd.h>

static id_t id_in(const char *variable, id_t otherwise) {
    const char *text = getenv(variable);
    struct error ignored;
    int64_t id;
    return geteuid() == 0 && text && parse_integer(text, 0, UINT32_MAX - 1, &id, &ignored)
               ? (id_t)id
               : otherwise;
}

struct owner owner_of_files(void) {
    return (struct owner){id_in("SUDO_UID", geteuid()), id_in("SUDO_GID", getegid())};
}
