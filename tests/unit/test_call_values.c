// The numbers in the arguments of calls come back as they were, and hold no NUL.
#include "unit.h"
#include "wire/call_values.h"

#include <string.h>

static void check(uint64_t value) {
    uint8_t packed[CALL_MAX_NUMBER_BYTES + 1];
    uint8_t *end = call_pack_number(packed, value);
    *end = '\0';
    assert_int_equal(strlen((const char *)packed), end - packed);
    const char *next = (const char *)packed;
    uint64_t unpacked;
    assert_true(call_unpack_number(&next, &unpacked));
    assert_int_equal(unpacked, value);
    assert_ptr_equal(next, end);
}

static void numbers_of_every_length_come_back(void **state) {
    (void)state;
    for (unsigned shift = 0; shift < 64; shift++)
        for (uint64_t top = 0; top < 256; top++) {
            check(top << shift);
            check((top << shift) - 1);
            check(UINT64_C(0x9e3779b97f4a7c15) * top >> shift);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_of_every_length_come_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
