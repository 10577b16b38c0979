// Stands in for weft's header, so that the same workload emits LTTng-UST tracepoints.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#define WEFT_BEGIN(name) lttng_ust_tracepoint(zones, begin, __COUNTER__)
#define WEFT_END() lttng_ust_tracepoint(zones, end)
