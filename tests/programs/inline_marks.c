// Each kind of macro, in an inline function with external linkage.
#include <weft.h>

inline int marked(int number, const char *name) {
    WEFT_FUNCTION();
    WEFT_ZONE_COLORED("colored", 0xff0000);
    WEFT_ZONE_DYNAMIC(name);
    WEFT_GPU_ZONE("gpu");
    WEFT_ZONE_TEXT("plain");
    WEFT_ZONE_VALUE(number);
    WEFT_BEGIN("begun");
    WEFT_END();
    WEFT_FRAME("frame");
    WEFT_COUNTER("counter", number);
    WEFT_MESSAGE("%d", number);
    WEFT_ALLOC("pool", name, 1);
    WEFT_FREE("pool", name);
    WEFT_FIBER_ENTER("fiber", name);
    WEFT_FIBER_LEAVE();
    WEFT_SPAN_BEGIN("span", number);
    WEFT_SPAN_END_DYNAMIC("span", number);
    WEFT_FLOW_BEGIN("flow", &number);
    return number;
}

// Only without this does the function count as an inline definition.
#ifdef EXTERNAL_DEFINITION
extern inline int marked(int number, const char *name);
#else
int main(void) {
    return marked(0, "dynamic") + marked(0, "dynamic");
}
#endif
