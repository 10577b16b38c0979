// Functions whose names, arguments and results are easily got wrong. Each result is 17.
#include <cstdio>
#include <string>

#define CALLED __attribute__((noinline))

static volatile int sink;

namespace {

// Clang passes only what it uses.
CALLED int pick(int unused, int first, int second) {
    (void)unused;
    sink = first;
    sink = second;
    return first + second;
}

} // namespace

namespace shop {

struct Cart {
    int items = sink;
    int operator()(int count) const;
    int operator[](int index) const;
    bool operator<(const Cart &other) const;
};

CALLED int Cart::operator()(int count) const {
    return items + count + 14;
}

CALLED int Cart::operator[](int index) const {
    return items + index + 13;
}

CALLED bool Cart::operator<(const Cart &other) const {
    return items < other.items;
}

CALLED std::string label(int number) {
    return std::to_string(number);
}

template <typename Number> CALLED Number twice(Number value) {
    return 2 * value + 5;
}

} // namespace shop

enum Slope : signed char { DOWN = -3 };

__attribute__((noinline)) int climb(Slope slope) {
    return slope + 20;
}

int main(int one, char **) {
    shop::Cart cart, other;
    printf("%d %d %d\n", cart(one + 2), cart[one + 3], cart < other);
    printf("%s %d\n", shop::label(one + 4).c_str(), shop::twice(one + 5));
    pick(one + 6, one + 7, one + 8);
    sink = climb(static_cast<Slope>(DOWN * one));
}
