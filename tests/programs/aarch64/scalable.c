// scalable BYTES: calls a function that takes vectors of that length, with more of them live in the
// registers that such a function must preserve.
#include <arm_sve.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

svint64_t blend(svbool_t chosen, svint64_t first, svint64_t second);

#ifdef LIBRARY
svint64_t blend(svbool_t chosen, svint64_t first, svint64_t second) {
    return svsel(chosen, svmul_x(svptrue_b64(), first, 3), second);
}
#else
__attribute__((noinline)) static long work(long seed) {
    svbool_t all = svptrue_b64();
    svint64_t sum = svindex_s64(seed, 1), step = svindex_s64(7, seed);
    svbool_t odd = svcmpne(all, svand_x(all, sum, 1), 0);
    for (int i = 0; i < 10; i++)
        sum = svadd_m(odd, blend(odd, sum, step), step);
    return svaddv(all, sum);
}

int main(int argc, char **argv) {
    if (argc < 2 || prctl(PR_SVE_SET_VL, atoi(argv[1])) != atoi(argv[1]))
        abort();
    printf("%ld\n", work(argc));
    return 0;
}
#endif
