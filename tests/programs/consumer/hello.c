#include <weft.h>

int main(void) {
    WEFT_ZONE("hello");
}
