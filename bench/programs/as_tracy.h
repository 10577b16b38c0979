// Included ahead of workloads/zones.c, this makes its zones those of Tracy's macros.
#define TRACY_ENABLE
#include <weft/compat/tracy/TracyC.h>

#undef WEFT_BEGIN
#undef WEFT_END
#define WEFT_BEGIN(name) TracyCZoneN(zone, name, 1)
#define WEFT_END() TracyCZoneEnd(zone)
