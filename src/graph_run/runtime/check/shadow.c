#include "graph_run/runtime/check/shadow.h"

#include <string.h>
#include <sys/mman.h>

#include "graph_run/runtime/core/allocation.h"

enum {
    CELLS_BYTES = PAGE_WORDS * sizeof(struct shadow_cell),
    SLAB_BYTES = 4 << 20,
    MEMORY_SHARE = 4, // cells take at most 1 / this of the memory
};

// The cells of pages are recycled among launches.
static struct {
    spinlock lock;
    VEC(struct shadow_cell *) unused;
    size_t mapped_bytes;
} store;

static void map_slab(void)
{
    size_t limit = MIN(allocation_capacity(), allocation_address_limit()) / MEMORY_SHARE;
    if (store.mapped_bytes + SLAB_BYTES > limit)
        return;
    struct shadow_cell *slab =
        mmap(NULL, SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slab == MAP_FAILED)
        return;
    if (store.mapped_bytes)
        madvise(slab, SLAB_BYTES, MADV_HUGEPAGE);
    store.mapped_bytes += SLAB_BYTES;
    for (size_t i = 0; i < SLAB_BYTES / CELLS_BYTES; i++)
        VEC_PUSH(&store.unused, slab + i * PAGE_WORDS);
}

// Returns null if the cells have taken all the memory that they may.
static struct shadow_cell *take_cells(void)
{
    struct shadow_cell *cells = NULL;
    spin_lock(&store.lock);
    if (!store.unused.count)
        map_slab();
    if (store.unused.count)
        cells = store.unused.items[--store.unused.count];
    spin_unlock(&store.lock);
    if (cells)
        memset((void *)cells, 0, CELLS_BYTES);
    return cells;
}

struct shadow_page *shadow_page_at(struct launch_shadow *shadow, uintptr_t number)
{
    struct shadow_shard *shard = &shadow->shards[number % SHADOW_SHARDS];
    spin_lock(&shard->lock);
    uint32_t id = map_get_or_put(&shard->page_ids, number, shard->pages.count);
    if (id == shard->pages.count)
        VEC_PUSH(&shard->pages, memory_zeroed(1, sizeof(struct shadow_page)));
    struct shadow_page *page = shard->pages.items[id];
    spin_unlock(&shard->lock);
    return page;
}

void shadow_clear(struct launch_shadow *shadow)
{
    for (size_t i = 0; i < SHADOW_SHARDS; i++) {
        struct shadow_shard *shard = &shadow->shards[i];
        VEC_EACH (page, &shard->pages) {
            if ((*page)->cells) {
                spin_lock(&store.lock);
                VEC_PUSH(&store.unused, (*page)->cells);
                spin_unlock(&store.lock);
            }
            free(*page);
        }
        VEC_FREE(&shard->pages);
        map_free(&shard->page_ids);
    }
}

// The offset that thread 0 would access, if the run went back that far.
static uint64_t origin_of(struct shadow_claim claim)
{
    return claim.low - (claim.record >> RECORD_THREAD_SHIFT) * claim.size;
}

static bool may_race(struct shadow_claim a, struct shadow_claim b)
{
    return (a.kind | b.kind) & HIPRT_WRITE && a.low < b.high && b.low < a.high &&
           (a.size != b.size || origin_of(a) != origin_of(b));
}

uint32_t shadow_claim(struct shadow_page *page, struct shadow_claim claim)
{
    spin_lock(&page->lock);
    uint32_t index = page->claim_count;
    bool is_granted = !page->is_closed && index < MAX_CLAIMS;
    for (uint32_t i = 0; is_granted && i < index; i++)
        is_granted = !may_race(page->claims[i], claim);
    if (is_granted) {
        page->claims[index] = claim;
        page->claim_count++;
        page->open_count++;
    }
    spin_unlock(&page->lock);
    return is_granted ? index : NO_INDEX;
}

void shadow_end_claim(struct shadow_page *page, uint32_t index, size_t high)
{
    spin_lock(&page->lock);
    page->claims[index].high = (uint16_t)high;
    page->open_count--;
    spin_unlock(&page->lock);
}

static void fill_cells(struct shadow_cell *cells, struct shadow_claim claim)
{
    for (size_t low = claim.low; low < claim.high; low += claim.size) {
        size_t high = low + claim.size;
        for (size_t word = low / WORD_BYTES; word * WORD_BYTES < high; word++) {
            _Atomic uint64_t *slot =
                claim.kind & HIPRT_WRITE ? &cells[word].write : &cells[word].read;
            atomic_store_explicit(slot, claim.record | record_bytes(word * WORD_BYTES, low, high),
                                  memory_order_relaxed);
        }
        claim.record += 1 << RECORD_THREAD_SHIFT;
    }
}

bool shadow_expand(struct shadow_page *page)
{
    spin_lock(&page->lock);
    page->is_closed = true;
    if (!page->open_count && !page->is_expanded) {
        page->cells = take_cells();
        // The first read wins, as it does among accesses that are traced one by one.
        for (size_t i = page->claim_count; page->cells && i--;)
            if (!(page->claims[i].kind & HIPRT_GUESS))
                fill_cells(page->cells, page->claims[i]);
        page->is_expanded = true;
    }
    spin_unlock(&page->lock);
    return page->is_expanded;
}
