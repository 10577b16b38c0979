// Works in templates, methods and inlined functions.
namespace shapes {

template <typename Number> struct Grid {
    Number total = 0;

    __attribute__((always_inline)) void add(Number value) {
        for (int i = 0; i < 20; i++) {
            total = total * total + value;
            __asm__ volatile("" : "+r"(total));
        }
    }

    __attribute__((always_inline)) void add_row(int row) {
        for (int column = 0; column < 1000; column++)
            add(Number(row) ^ Number(column));
    }

    __attribute__((noinline)) void fill(int rows) {
        for (int row = 0; row < rows; row++)
            add_row(row);
    }
};

__attribute__((noinline)) unsigned long render(const char *title) {
    Grid<unsigned long> grid;
    grid.fill(2000 + title[0]);
    return grid.total;
}

} // namespace shapes

int main(int, char **argv) {
    volatile unsigned long total = shapes::render(argv[0]);
    return total == 1;
}
