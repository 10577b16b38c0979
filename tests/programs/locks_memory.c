// locks_memory KIB: registers a buffer with io_uring, which counts against `ulimit -l`.
// Exits with 77 if there is no io_uring.
#include "burn.h"

#include <linux/io_uring.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    size_t size = strtoul(argv[argc - 1], NULL, 10) * 1024;
    struct iovec buffer = {
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size};
    long ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    if (ring < 0)
        return 77;
    if (syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &buffer, 1) != 0) {
        perror("io_uring_register");
        return 1;
    }
    // At once: closing the ring would give the memory back only some time later.
    syscall(SYS_io_uring_register, ring, IORING_UNREGISTER_BUFFERS, NULL, 0);
    burn_ms(60);
    return 0;
}
