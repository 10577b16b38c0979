// many_names COUNT: that many names of zones. Every 1000th is entered as often as its thousands
// say.
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

int main(int argc, char **argv) {
    WEFT_ZONE("all");
    for (long i = argc > 1 ? atol(argv[1]) : 0; i > 0; i--) {
        char name[32];
        snprintf(name, sizeof name, "name %ld", i);
        for (long left = i % 1000 ? 1 : i / 1000; left; left--) {
            WEFT_ZONE_DYNAMIC(name);
        }
    }
    return 0;
}
