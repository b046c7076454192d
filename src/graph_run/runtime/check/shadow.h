// Who has accessed each word of global memory during one launch of a kernel. Thread-safe.
//
// A page starts as a few claims, each a run of consecutive threads over consecutive elements. While
// its claims give each written byte to one thread, the page has no race, and the kernel extends the
// runs without calling the runtime. Any other access expands the page into a cell for each word.
#pragma once

#include "common/base/map.h"
#include "graph_run/runtime/check/race.h"
#include "graph_run/runtime/core/spinlock.h"

enum {
    WORD_BYTES = 4,
    PAGE_WORDS = BITMAP_PAGE / WORD_BYTES,
    MAX_CLAIMS = 16,
    SHADOW_SHARDS = 16,
};

// The record of an access is 64 bits, and 0 if there is none. Above the thread's index in the grid,
// which takes as many bits as the launch needs, comes the time by its block's clock, from 1.
enum {
    RECORD_BYTES = 0xF,    // those of the word that it accessed
    RECORD_REPEAT = 0x10,  // several threads wrote this value, so any of them may read it
    RECORD_PENDING = 0x20, // the write has yet to happen, and other writes must wait
    RECORD_SYNCHRONIZES = 0x40,
    RECORD_INSTRUCTION_SHIFT = 7,
    RECORD_THREAD_SHIFT = 20,
    RECORD_INSTRUCTION = (1 << RECORD_THREAD_SHIFT) - (1 << RECORD_INSTRUCTION_SHIFT),
};

struct shadow_cell {
    _Atomic uint64_t write, read; // the last write, and one read
};

struct shadow_claim {
    uint64_t record;          // of the first thread
    uint16_t low, high, size; // offsets into the page, and the bytes of one thread
    uint16_t kind;            // of enum hiprt_access
};

struct shadow_page {
    spinlock lock;
    bool is_closed;          // to new claims
    atomic_bool is_expanded; // it has no cells even so if there was no memory for them
    uint8_t claim_count;
    uint8_t open_count; // of claims whose runs may still grow
    struct shadow_cell *cells;
    struct shadow_claim claims[MAX_CLAIMS];
};

struct launch_shadow {
    struct shadow_shard {
        spinlock lock;
        struct map page_ids;
        VEC(struct shadow_page *) pages;
    } shards[SHADOW_SHARDS];
};

// The RECORD_BYTES of the word at `word` for an access of [low, high).
static inline uint64_t record_bytes(size_t word, size_t low, size_t high)
{
    size_t before = MAX(low, word) - word, end = MIN(high - word, WORD_BYTES);
    return (UINT64_C(1) << end) - (UINT64_C(1) << before);
}

// `number` is the address divided by BITMAP_PAGE.
struct shadow_page *shadow_page_at(struct launch_shadow *shadow, uintptr_t number);
void shadow_clear(struct launch_shadow *shadow);

// Returns the index of the new claim, or NO_INDEX if the page must be expanded. The claim is open
// until shadow_end_claim says how far its run went.
uint32_t shadow_claim(struct shadow_page *page, struct shadow_claim claim);
void shadow_end_claim(struct shadow_page *page, uint32_t index, size_t high);

// Refuses further claims. Returns false, and must be called again, while one is still open.
bool shadow_expand(struct shadow_page *page);
