#include "graph_run/runtime/check/host_access.h"

#include "graph_run/runtime/check/stream_race.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/spinlock.h"

enum {
    CHUNK_BYTES = 1 << 16,
    CHUNK_COUNT = 1 << 20,
    SLOT_COUNT = 256,
};

// What one instruction has accessed in one page.
struct host_slot {
    struct access_range range; // empty if its `high` is 0
    uintptr_t page;
    uint64_t bits[BITMAP_WORDS];
    bool is_listed;
};

// By address, modulo its size: whether such memory has ever been there.
static atomic_bool chunks[CHUNK_COUNT];

static spinlock lock;
static struct host_slot slots[SLOT_COUNT];
static VEC(struct host_slot *) used_slots;
static uintptr_t last_start, last_size; // of the allocation that was last accessed

void host_access_watch(const struct allocation *allocation)
{
    uintptr_t start = (uintptr_t)allocation->start;
    for (uintptr_t at = start / CHUNK_BYTES; at * CHUNK_BYTES < start + allocation->size; at++)
        atomic_store_explicit(&chunks[at % CHUNK_COUNT], true, memory_order_relaxed);
}

static void flush_slot(struct host_slot *slot)
{
    if (!slot->range.high)
        return;
    stream_race_add_host(slot->range);
    memset(slot->bits, 0, sizeof slot->bits);
    slot->range.high = 0;
}

void host_access_flush(void)
{
    spin_lock(&lock);
    VEC_EACH (slot, &used_slots) {
        flush_slot(*slot);
        (*slot)->is_listed = false;
    }
    used_slots.count = 0;
    last_size = 0;
    spin_unlock(&lock);
}

// [low, high) lies within one page.
static void add_to_slot(uintptr_t low, uintptr_t high, unsigned kind, void *code)
{
    uintptr_t page = low / BITMAP_PAGE * BITMAP_PAGE;
    struct host_slot *slot = &slots[key_mix(page, (uintptr_t)code) % SLOT_COUNT];
    struct access_range *range = &slot->range;
    if (!range->high || range->code != code || slot->page != page) {
        flush_slot(slot);
        *range = (struct access_range){.low = low,
                                       .bits = slot->bits,
                                       .code = code,
                                       .kind = kind & HIPRT_ACCESS_KIND,
                                       .flags = kind};
        slot->page = page;
        if (!slot->is_listed)
            VEC_PUSH(&used_slots, slot);
        slot->is_listed = true;
    }
    range->low = MIN(range->low, low);
    range->high = MAX(range->high, high);
    bitmap_add(slot->bits, low - page, high - page);
}

// Host functions run on the workers, and are not checked.
__attribute__((noinline)) static void add_access(uintptr_t address, size_t size, unsigned kind,
                                                 void *code)
{
    if (pool_is_this_thread())
        return;
    if (kind & HIPRT_OBSERVES)
        stream_race_note_poll();
    spin_lock(&lock);
    if (address - last_start >= last_size) {
        struct allocation found = allocation_at(address_pointer(address));
        last_start = (uintptr_t)found.start;
        last_size = found.memory == HIPRT_MEMORY_DEVICE ? 0 : found.size;
    }
    if (address - last_start < last_size) {
        uintptr_t end = address + MIN(size, last_start + last_size - address);
        for (uintptr_t low = address, high; low < end; low = high) {
            high = MIN(end, low / BITMAP_PAGE * BITMAP_PAGE + BITMAP_PAGE);
            add_to_slot(low, high, kind, code);
        }
    }
    spin_unlock(&lock);
}

EXPORT void hiprt_host_access(const void *pointer, size_t size, unsigned kind)
{
    uintptr_t address = (uintptr_t)pointer;
    if (stream_race_is_open && chunks[address / CHUNK_BYTES % CHUNK_COUNT])
        add_access(address, size, kind, __builtin_return_address(0));
}
