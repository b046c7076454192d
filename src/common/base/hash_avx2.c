// Compiled with -mavx2, which is how xxHash picks its vector code.
#include "common/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct hash128 hash_text_avx2(str text)
{
    XXH128_hash_t hash = XXH3_128bits(text.data, text.length);
    return (struct hash128){hash.low64, hash.high64};
}
