#include "graph_run/runtime/check/written.h"

#include "graph_run/runtime/check/race.h"

void written_add_all(struct written_bytes *written)
{
    if (written && !written->has_all)
        written->has_all = true;
}

void written_add(struct written_bytes *written, size_t low, size_t high)
{
    if (!written || written->has_all)
        return;
    for (size_t word = low / 64; word * 64 < high; word++) {
        uint64_t mask = bitmap_mask(word, low, high);
        if (mask == UINT64_MAX)
            atomic_store_explicit(&written->bits[word], mask, memory_order_relaxed);
        else if (~written->bits[word] & mask)
            written->bits[word] |= mask;
    }
}

bool written_has_any(const struct written_bytes *written, size_t low, size_t high)
{
    if (!written || written->has_all)
        return true;
    for (size_t word = low / 64; word * 64 < high; word++)
        if (written->bits[word] & bitmap_mask(word, low, high))
            return true;
    return false;
}

bool written_has_all(const struct written_bytes *written, size_t low, size_t high)
{
    if (!written || written->has_all)
        return true;
    for (size_t word = low / 64; word * 64 < high; word++)
        if (~written->bits[word] & bitmap_mask(word, low, high))
            return false;
    return true;
}
