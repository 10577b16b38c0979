#include "trace/heap/heap_addresses.h"

#include "base/numbers.h"

enum { MOST_FREED = 32 << 10 }; // of one class; the older half is then forgotten

void address_model_free_block(struct address_model *model, uint64_t address, unsigned size_class) {
    struct size_class *class = &model->classes[size_class];
    if (class->freed.count == MOST_FREED) {
        class->freed.count /= 2;
        memcpy(class->freed.items, class->freed.items + class->freed.count,
               class->freed.count * sizeof address);
    }
    ARRAY_PUSH(&class->freed, address);
    model->last_freed = address;
}

static inline uint64_t take_freed(struct size_class *class, size_t depth) {
    uint64_t *top = &class->freed.items[--class->freed.count], address = *top;
    for (size_t i = 1; i <= depth; i++) {
        uint64_t below = *(top - i);
        *(top - i) = address;
        address = below;
    }
    return address;
}

static inline void learn_fresh(struct address_model *model, struct size_class *class,
                               uint64_t address, uint64_t size) {
    model->frontier = address + chunk_size(size);
    class->stride = address - class->last_fresh;
    class->last_fresh = address;
}

static enum address_guess guess_fresh(const struct address_model *model,
                                      const struct size_class *class, uint64_t address,
                                      struct bytes *numbers) {
    if (address == model->frontier)
        return GUESS_FRONTIER;
    if (address == class->last_fresh + class->stride)
        return GUESS_STRIDE;
    if (address == model->last_freed)
        return GUESS_LAST_FREED;
    int64_t from_frontier = (int64_t)(address - model->frontier);
    int64_t from_class = (int64_t)(address - class->last_fresh);
    if ((from_frontier | from_class) & 15) {
        bytes_put_varint(numbers, zigzag_encode(from_frontier));
        return GUESS_UNALIGNED;
    }
    uint64_t near_frontier = zigzag_encode(from_frontier / 16);
    uint64_t near_class = zigzag_encode(from_class / 16);
    bytes_put_varint(numbers, min_u64(near_frontier, near_class));
    return near_class < near_frontier ? GUESS_NEAR_CLASS : GUESS_NEAR_FRONTIER;
}

enum address_guess address_encode(struct address_model *model, uint64_t address, uint64_t size,
                                  struct bytes *numbers) {
    struct size_class *class = &model->classes[size_class_of(size)];
    size_t count = class->freed.count, reach = min_u64(count, REUSE_DEPTH);
    for (size_t depth = 0; depth < reach; depth++) {
        if (class->freed.items[count - 1 - depth] == address) {
            take_freed(class, depth);
            return (enum address_guess)depth;
        }
    }
    enum address_guess guess = guess_fresh(model, class, address, numbers);
    learn_fresh(model, class, address, size);
    return guess;
}

static uint64_t fresh_address(const struct address_model *model, const struct size_class *class,
                              enum address_guess guess, struct byte_reader *numbers) {
    if (guess == GUESS_FRONTIER)
        return model->frontier;
    if (guess == GUESS_STRIDE)
        return class->last_fresh + class->stride;
    if (guess == GUESS_LAST_FREED)
        return model->last_freed;
    uint64_t distance = (uint64_t)zigzag_decode(read_varint(numbers));
    return (guess == GUESS_NEAR_CLASS ? class->last_fresh : model->frontier) +
           (guess == GUESS_UNALIGNED ? distance : distance * 16);
}

uint64_t address_decode(struct address_model *model, enum address_guess guess, uint64_t size,
                        struct byte_reader *numbers) {
    struct size_class *class = &model->classes[size_class_of(size)];
    if (guess < GUESS_LAST_FREED)
        return guess < class->freed.count ? take_freed(class, guess) : 0;
    uint64_t address = fresh_address(model, class, guess, numbers);
    learn_fresh(model, class, address, size);
    return address;
}

void address_model_copy(struct address_model *copy, const struct address_model *model) {
    *copy = *model;
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        memset(&copy->classes[i].freed, 0, sizeof copy->classes[i].freed);
        ARRAY_EACH (address, &model->classes[i].freed)
            ARRAY_PUSH(&copy->classes[i].freed, *address);
    }
}

void address_model_release(struct address_model *model) {
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        ARRAY_FREE(&model->classes[i].freed);
}
