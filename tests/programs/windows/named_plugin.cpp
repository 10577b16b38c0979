// A DLL that calls its host back through each kind of C++ function, in the namespace -DBUILD.
// It needs no library, so that clang can build it in Microsoft's manner too.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

using callback = void (*)();

namespace BUILD {

template <typename Number> struct Grid {
    __attribute__((always_inline)) static void visit(callback work) {
        work(); // in visit
        KEEP_FRAME();
    }

    __attribute__((noinline)) static void fill(callback work) {
        visit(work); // in fill
        KEEP_FRAME();
    }
};

__declspec(dllexport) __attribute__((noinline)) void render(callback work) {
    Grid<int>::fill(work); // in render
    KEEP_FRAME();
}

} // namespace BUILD

extern "C" __declspec(dllexport) void run(callback work) {
    BUILD::render(work); // in run
    KEEP_FRAME();
}
