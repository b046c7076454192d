// XXH3, with the widest vectors that this processor has. The values are the same everywhere.
#pragma once

#include "common/base/str.h"

struct hash128 {
    uint64_t low, high;
};

struct hash128 hash_text(str text);

// A key for a `struct map`, where a collision in 63 bits is tolerable.
static inline uint64_t hash_key(str text)
{
    return hash_text(text).low >> 1;
}

// What hash_text calls on x86-64 when cpu_has_avx2().
struct hash128 hash_text_avx2(str text);
