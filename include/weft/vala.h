// What weft.vapi needs beyond weft.h: zones as the structs that Vala destroys at a scope's end.
#ifndef WEFT_VALA_H
#define WEFT_VALA_H

#include "../weft.h"

// NULL unless the zone is recorded.
typedef struct {
    struct weft_site *site;
} WeftZone, WeftGpuZone;

#define WEFT_VALA_BEGIN_(zone, name, begin)                                                        \
    do {                                                                                           \
        (zone)->site = NULL;                                                                       \
        WEFT_AT_SITE_(name, (zone)->site = WEFT_HERE_; begin);                                     \
    } while (0)
#define WEFT_VALA_ZONE(zone, name) WEFT_VALA_BEGIN_(zone, name, weft_begin(WEFT_HERE_))
#define WEFT_VALA_ZONE_DYNAMIC(zone, name)                                                         \
    WEFT_VALA_BEGIN_(zone, "", weft_begin_named(WEFT_HERE_, name))
#define WEFT_VALA_ZONE_END(zone) ((zone)->site ? weft_end_scope((zone)->site) : (void)0)
#define WEFT_VALA_GPU_ZONE(zone, name) WEFT_VALA_BEGIN_(zone, name, weft_gpu_begin(WEFT_HERE_))
#define WEFT_VALA_GPU_ZONE_END(zone) ((zone)->site ? weft_gpu_end() : (void)0)

#endif
