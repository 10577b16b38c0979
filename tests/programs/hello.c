// Knows nothing of weft.
#include <stdio.h>

int main(void) {
    puts("hello");
    return 4;
}
