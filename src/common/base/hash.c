#include "common/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/base/cpu.h"

struct hash128 hash_text(str text)
{
#ifdef __x86_64__
    // XXH3 uses vectors only past this length.
    if (text.length > XXH3_MIDSIZE_MAX && cpu_has_avx2())
        return hash_text_avx2(text);
#endif
    XXH128_hash_t hash = XXH3_128bits(text.data, text.length);
    return (struct hash128){hash.low64, hash.high64};
}
