#include "cli/offers.h"

#include <string.h>

bool system_offers(const char *command, const char *option) {
    return !option || strcmp(command, "record") != 0 || strcmp(option, "etw") != 0;
}
