// The functions of glibc that libdw calls, and MinGW lacks.
#include <config.h>

#include <search.h>
#include <stdio.h>

void tdestroy(void *root, void (*release)(void *key)) {
    // MinGW's trees are not balanced, so it turns them into lists rather than recurse.
    for (node_t *node = root, *next; node; node = next) {
        if ((next = node->llink)) {
            node->llink = next->rlink;
            next->rlink = node;
        } else {
            next = node->rlink;
            release(node->key);
            free(node);
        }
    }
}

// Only for want of memory.
void error(int status, int cause, const char *format, ...) {
    fputs("weft: out of memory\n", stderr);
    exit(status);
}
