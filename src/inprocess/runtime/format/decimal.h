// The exact decimal digits of a double.
#pragma once

#include <stdint.h>

enum { DECIMAL_LIMB_DIGITS = 9, DECIMAL_LIMBS = 86 };

// The lowest limb first.
struct decimal_integer {
    int count;
    uint32_t limbs[DECIMAL_LIMBS];
};

// The magnitude is 0.DIGITS times 10 to the power of `point`. The last digit is not 0.
struct decimal {
    int count, point;
    char digits[DECIMAL_LIMBS * DECIMAL_LIMB_DIGITS];
    struct decimal_integer whole; // room for decimal_of()
};

// For a finite value. Zero has no digits, and its point is 1.
void decimal_of(double value, struct decimal *decimal);
// Keeps that many digits, which may be fewer than none. A tie goes to the even neighbour.
void decimal_round(struct decimal *decimal, int count);

static inline char decimal_digit(const struct decimal *decimal, int index) {
    return index >= 0 && index < decimal->count ? decimal->digits[index] : '0';
}
