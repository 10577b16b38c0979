#include "runtime/format/decimal.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LIMB = 1000000000, FRACTION_BITS = 52, LEAST_EXPONENT = -1074 };

static void multiply_add(struct decimal_integer *number, uint32_t factor, uint64_t carry) {
    for (int i = 0; i < number->count || carry; i++, carry /= LIMB) {
        if (i < number->count)
            carry += (uint64_t)number->limbs[i] * factor;
        else
            number->count++;
        number->limbs[i] = (uint32_t)(carry % LIMB);
    }
}

static void multiply_by_power(struct decimal_integer *number, uint32_t base, int exponent) {
    while (exponent > 0) {
        uint32_t factor = 1;
        for (; exponent > 0 && factor <= LIMB / base; exponent--)
            factor *= base;
        multiply_add(number, factor, 0);
    }
}

static void drop_last_zeros(struct decimal *decimal) {
    while (decimal->count && decimal->digits[decimal->count - 1] == '0')
        decimal->count--;
}

// Dividing by 2 is multiplying by 5 and moving the point.
void decimal_of(double value, struct decimal *decimal) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased = (int)(bits << 1 >> (FRACTION_BITS + 1));
    int exponent = LEAST_EXPONENT + (biased ? biased - 1 : 0);
    struct decimal_integer *number = &decimal->whole;
    number->count = 0;
    multiply_add(number, 1,
                 bits % (UINT64_C(1) << FRACTION_BITS) | (uint64_t)(biased != 0) << FRACTION_BITS);
    multiply_by_power(number, exponent < 0 ? 5 : 2, exponent < 0 ? -exponent : exponent);
    decimal->count = 0;
    for (int i = number->count; i--;)
#pragma GCC unroll 9 // so that it divides by constants
        for (uint32_t unit = LIMB / 10; unit; unit /= 10)
            if (decimal->count || number->limbs[i] >= unit)
                decimal->digits[decimal->count++] = (char)('0' + number->limbs[i] / unit % 10);
    decimal->point = decimal->count ? decimal->count + (exponent < 0 ? exponent : 0) : 1;
    drop_last_zeros(decimal);
}

void decimal_round(struct decimal *decimal, int count) {
    if (count >= decimal->count)
        return;
    char next = decimal_digit(decimal, count);
    bool is_tie = next == '5' && decimal->count == count + 1;
    bool goes_up = is_tie ? decimal_digit(decimal, count - 1) % 2 : next >= '5';
    decimal->count = count > 0 ? count : 0;
    if (!goes_up) {
        drop_last_zeros(decimal);
        return;
    }
    while (decimal->count && decimal->digits[decimal->count - 1] == '9')
        decimal->count--;
    if (decimal->count) {
        decimal->digits[decimal->count - 1]++;
    } else {
        decimal->digits[decimal->count++] = '1';
        decimal->point++;
    }
}
