// The copy that a recorder has a running process load. It serves only the hooks that come with it.
#include "runtime/core.h"
#include "runtime/functions.h"

const enum core_origin core_origin = CORE_WAS_ATTACHED;
struct rendezvous OS_MARKED_OBJECT = {CORE_UNUSED, 0, core_start, core_record, &function_sites};
