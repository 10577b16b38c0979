// Every way to allocate. Each block has a size of its own, by which the test finds it.
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>

namespace {

void *volatile kept;
volatile size_t too_much = SIZE_MAX / 2;

void *keep(void *block) {
    kept = block;
    return block;
}

__attribute__((noinline)) void use_c() {
    free(keep(malloc(1001)));
    free(keep(calloc(2, 501)));
    free(keep(realloc(keep(realloc(nullptr, 1003)), 100004)));
    free(keep(reallocarray(nullptr, 5, 201)));
    void *block = nullptr;
    if (posix_memalign(&block, 256, 1006) == 0)
        free(keep(block));
    free(keep(aligned_alloc(16, 1008)));
    free(keep(memalign(128, 1009)));
    free(keep(valloc(1010)));
    char text[1011] = {};
    memset(text, 'x', sizeof text - 1);
    free(keep(strdup(text)));
}

__attribute__((noinline)) void use_cpp() {
    const auto wide = static_cast<std::align_val_t>(32);
    operator delete(keep(operator new(2001)));
    operator delete(keep(operator new(2002)), 2002);
    operator delete(keep(operator new(2003, std::nothrow)), std::nothrow);
    operator delete[](keep(operator new[](2004)));
    operator delete[](keep(operator new[](2005)), 2005);
    operator delete[](keep(operator new[](2006, std::nothrow)), std::nothrow);
    operator delete(keep(operator new(2016, wide)), wide);
    operator delete(keep(operator new(2048, wide)), 2048, wide);
    operator delete(keep(operator new(2080, wide, std::nothrow)), wide, std::nothrow);
    operator delete[](keep(operator new[](2112, wide)), wide);
    operator delete[](keep(operator new[](2144, wide)), 2144, wide);
    operator delete[](keep(operator new[](2176, wide, std::nothrow)), wide, std::nothrow);
}

__attribute__((noinline)) void fail() {
    void *block = keep(malloc(3001));
    errno = 0;
    bool is_refused = !keep(realloc(block, too_much)) && !keep(calloc(too_much, 4));
    printf("refused %d, errno %d\n", is_refused, errno);
    try {
        keep(operator new(too_much));
    } catch (const std::bad_alloc &) {
        puts("thrown");
    }
    keep(malloc(3002));
}

} // namespace

int main(int argc, char **) {
    use_c();
    use_cpp();
    printf("usable %zu\n", malloc_usable_size(keep(malloc(4001))));
    if (argc > 1)
        fail();
}
