// Does little but allocate, from stacks that are deep enough to cost the hooks some time.
static int *volatile kept;

__attribute__((noinline)) static void allocate(int depth) {
    if (depth)
        allocate(depth - 1);
    kept = new int;
    delete kept;
}

int main() {
    for (int i = 0; i < 50000; i++)
        allocate(40);
}
