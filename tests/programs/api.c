// Uses every macro. It is compiled as C and as C++.
#include <weft.h>

#include <errno.h>
#include <stdio.h>

static int evaluations;

static const char *costly_name(void) {
    evaluations++;
    return "built at run time";
}

static void parse(const char *path) {
    WEFT_FUNCTION();
    WEFT_ZONE_TEXT("%s", path);
    WEFT_ZONE_TEXT("line %d of %s", 2, "two");
    WEFT_ZONE_VALUE(INT64_MIN + 1);
    WEFT_ZONE_COLORED("inner", 0x102030);
    WEFT_ZONE("innermost");
    WEFT_ZONE_COLOR(0xff0000);
}

int main(void) {
    errno = EDOM;
    WEFT_THREAD_NAME("a name longer than the system allows");
    for (int frame = 0; frame < 3; frame++) {
        WEFT_FRAME("main");
        WEFT_BEGIN("step");
        parse("a.txt");
        WEFT_END();
        WEFT_COUNTER("depth", frame - 0.5);
        WEFT_MESSAGE("frame %d", frame);
    }
    WEFT_FRAME("main");
    char name[] = "first";
    WEFT_BEGIN_DYNAMIC(name);
    WEFT_FRAME_DYNAMIC(name);
    name[0] = 'F';
    WEFT_COUNTER_DYNAMIC(name, 7);
    WEFT_END();
    WEFT_FRAME_DYNAMIC("first");
    WEFT_ZONE_DYNAMIC(costly_name());
    WEFT_MESSAGE("100%% done");
    printf("errno %s, %d evaluations, recording %d\n", errno == EDOM ? "kept" : "changed",
           evaluations, WEFT_RECORDING() ? 1 : 0);
    return 0;
}
