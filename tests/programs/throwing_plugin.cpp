// A C++ plugin that registers frames as a JIT does, throws, and leaves a block of SIZE bytes.
#include <stdexcept>

extern "C" void __register_frame(void *frames);
extern "C" void __deregister_frame(void *frames);

#ifndef SIZE
#define SIZE 1
#define WORK work
#endif

char *volatile kept;

__attribute__((noinline)) static void WORK() {
    kept = new char[SIZE];
}

extern "C" void run() {
    // One CIE with no function, and the terminator.
    alignas(8) unsigned char frames[20] = {12, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16};
    __register_frame(frames);
    try {
        throw std::runtime_error("a message that is too long to be stored in place");
    } catch (const std::exception &) {
        WORK();
    }
    __deregister_frame(frames);
}
