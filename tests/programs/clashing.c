// The files of a program whose symbols clash. -DREAL is a library, -DRIVAL another with some of the
// same names, and -DWRAPPER adds a glAttachShader that means to pass its calls on. -DPROGRAM and
// -DEXTENSION, for Python, use them.
#ifdef EXTENSION
#include <Python.h>
#endif

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

void glAttachShader(unsigned program, unsigned shader);
int helper(void), real_work(void), rival_work(void);
extern int copied;

#ifdef REAL
int copied = 1;

void glAttachShader(unsigned program, unsigned shader) {
    printf("attached %u to %u\n", shader, program);
}

__attribute__((weak)) int replaceable(void) {
    return 1;
}

int helper(void) {
    return 1;
}

int real_work(void) {
    return helper();
}
#endif

#ifdef RIVAL
void *__libc_malloc(size_t size); // NOLINT: glibc's name

void *malloc(size_t size) {
    return __libc_malloc(size);
}

int replaceable(void) {
    return 2;
}

int helper(void) {
    return 2;
}
#endif

#ifdef WRAPPER
// With -DWRAPPER=2 it is right.
void glAttachShader(unsigned program, unsigned shader) { // NOLINT: the recursion is the subject
    static volatile int depth;
    if (++depth == 1000)
        abort();
    (WRAPPER == 2 ? (void (*)(unsigned, unsigned))dlsym(RTLD_NEXT, "glAttachShader")
                  : glAttachShader)(program, shader);
    depth--;
}
#endif

#ifdef PROGRAM
int main(void) {
    printf("%d %d\n", real_work(), copied);
    glAttachShader(1, 2);
}
#endif

#ifdef EXTENSION
PyMODINIT_FUNC PyInit_shaders(void) {
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "shaders"};
    glAttachShader(1, 2);
    return PyModule_Create(&module);
}
#endif
