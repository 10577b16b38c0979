#include "symbols/build_id.h"

#include "base/numbers.h"

struct build_id build_id_of(const void *bytes, size_t size) {
    static const char digits[] = "0123456789abcdef";
    struct build_id id = {0};
    for (size_t i = 0; i < min_u64(size, BUILD_ID_MOST_BYTES); i++) {
        uint8_t byte = ((const uint8_t *)bytes)[i];
        id.text[2 * i] = digits[byte >> 4];
        id.text[2 * i + 1] = digits[byte & 15];
    }
    return id;
}
