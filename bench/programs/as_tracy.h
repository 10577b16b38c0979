// Included ahead of workloads/zones.c, this makes its zones those of Tracy's macros: weft's or
// Tracy's own, as the include path has it.
#define TRACY_ENABLE
#include <tracy/TracyC.h>
#include <weft.h>

#undef WEFT_BEGIN
#undef WEFT_END
#define WEFT_BEGIN(name) TracyCZoneN(zone, name, 1)
#define WEFT_END() TracyCZoneEnd(zone)
