// The copy that the recorder puts into a program.
#include "runtime/core.h"
#include "runtime/functions.h"

const enum core_origin core_origin = CORE_WAS_PRELOADED;
struct rendezvous OS_MARKED_OBJECT = {CORE_PRELOADED, 0, core_start, core_record, &function_sites};
