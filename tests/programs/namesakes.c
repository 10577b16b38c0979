// With -DLIBRARY, functions that share only their names with libc's, and have a version of their
// own. Otherwise a program that calls one of those, and one of libc's.
#include <stdio.h>

int pause(void);
int flock(int descriptor, int operation);

#ifdef LIBRARY
int pause(void) {
    return 42;
}

int flock(int descriptor, int operation) {
    return descriptor + operation + 100;
}
#else
int main(void) {
    printf("%d %d\n", pause(), flock(-1, 0));
    return 0;
}
#endif
