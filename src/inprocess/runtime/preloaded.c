// The copy that the recorder puts into a program.
#include "runtime/functions.h"

const bool core_is_preloaded = true;
struct rendezvous OS_MARKED_OBJECT = {CORE_PRELOADED, 0, core_start, core_record, &function_sites};
