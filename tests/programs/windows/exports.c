// Exported functions, each followed by one that is not. The two leaves have no entry in .pdata.
int hidden_caller(int (*function)(int));

__declspec(dllexport) int exported_caller(int (*function)(int)) {
    return hidden_caller(function) + 1;
}

__attribute__((noinline)) int hidden_caller(int (*function)(int)) {
    return function(1) + function(2);
}

__asm__(".text\n"
        ".p2align 4\n"
        ".globl exported_leaf\n"
        "exported_leaf:\n"
        "    .rept 10; inc %eax; .endr; ret\n"
        ".p2align 4\n"
        "hidden_leaf:\n"
        "    .rept 10; dec %eax; .endr; ret\n"
        ".section .drectve\n"
        ".ascii \" -export:exported_leaf\"\n"
        ".text\n");
