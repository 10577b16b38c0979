// A copy that programs link.
#include "runtime/functions.h"

const bool core_is_preloaded = false;
struct rendezvous OS_MARKED_OBJECT = {CORE_UNUSED, 0, core_start, core_record, &function_sites};
