// A copy that programs link.
#include "runtime/functions.h"

const enum core_origin core_origin = CORE_WAS_LINKED;
struct rendezvous OS_MARKED_OBJECT = {CORE_UNUSED, 0, core_start, core_record, &function_sites};
