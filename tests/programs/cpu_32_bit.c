// Built with -m32 -nostdlib -static, so that it needs no 32-bit libc.
void _start(void);

void _start(void) {
    for (int i = 0; i < 200000000; i++)
        __asm__ volatile("");
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); // exit(0)
}
