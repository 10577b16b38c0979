#include "cli/commands.h"

const char commands_caveat[] = "";
