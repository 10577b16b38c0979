#include "symbols/fingerprint.h"

#include "symbols/build_id.h"

#include <string.h>
#include <xxhash.h>

void fingerprint_add(struct fingerprint *fingerprint, uint64_t address, const void *bytes,
                     size_t size) {
    uint64_t seed = XXH3_64bits_withSeed(fingerprint->text, strlen(fingerprint->text), address);
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits_withSeed(bytes, size, seed));
    memcpy(fingerprint->text, build_id_of(&hash, sizeof hash).text, sizeof fingerprint->text);
}
