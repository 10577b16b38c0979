#include "base/array.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

void *array_grow(void *items, size_t *capacity, size_t total, size_t item_size) {
    INVARIANT(total > *capacity);
    *capacity = max_u64(total, max_u64(4, *capacity * 2));
    return memory_resize(items, *capacity, item_size);
}

void array_zero_up_to(void *items, size_t *count, size_t total, size_t item_size) {
    if (total <= *count)
        return;
    memset((char *)items + *count * item_size, 0, (total - *count) * item_size);
    *count = total;
}
