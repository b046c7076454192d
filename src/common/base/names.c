#include "common/base/names.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/arena.h"
#include "common/base/hash.h"

// The hash picks one of several tables, each with its own lock, so threads seldom meet.
// Texts are found by number through pages that never move, which needs no lock at all.
enum {
    SHARD_BITS = 6,
    PAGE_BITS = 14,
    PAGE_SIZE = 1 << PAGE_BITS,
    PAGE_COUNT = 1 << (32 - PAGE_BITS - 2),
};

struct name_slot {
    struct hash128 hash;
    name_id id;
};

struct shard {
    pthread_mutex_t lock;
    struct name_slot *slots;
    size_t count, capacity;
    struct arena texts;
};

struct names {
    struct shard shards[1 << SHARD_BITS];
    atomic_uint last_id;
    _Atomic(str *) pages[PAGE_COUNT];
};

struct names *names_create(void)
{
    struct names *names = memory_zeroed(1, sizeof *names);
    for (size_t i = 0; i < COUNT_OF(names->shards); i++)
        pthread_mutex_init(&names->shards[i].lock, NULL);
    return names;
}

void names_destroy(struct names *names)
{
    for (size_t i = 0; i < COUNT_OF(names->shards); i++) {
        pthread_mutex_destroy(&names->shards[i].lock);
        free(names->shards[i].slots);
        arena_free(&names->shards[i].texts);
    }
    for (size_t i = 0; i <= names->last_id >> PAGE_BITS; i++)
        free(names->pages[i]);
    free(names);
}

static struct name_slot *find(const struct shard *shard, struct hash128 hash)
{
    size_t at = (size_t)hash.low & (shard->capacity - 1);
    while (shard->slots[at].id &&
           (shard->slots[at].hash.low != hash.low || shard->slots[at].hash.high != hash.high))
        at = (at + 1) & (shard->capacity - 1);
    return &shard->slots[at];
}

static void grow(struct shard *shard)
{
    struct name_slot *old = shard->slots;
    size_t old_capacity = shard->capacity;
    shard->capacity = MAX(old_capacity * 2, 64);
    shard->slots = memory_zeroed(shard->capacity, sizeof *shard->slots);
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].id)
            *find(shard, old[i].hash) = old[i];
    free(old);
}

static str *page_of(struct names *names, name_id id)
{
    if (id >> PAGE_BITS >= PAGE_COUNT)
        memory_exhausted();
    _Atomic(str *) *entry = &names->pages[id >> PAGE_BITS];
    str *page = *entry;
    if (page)
        return page;
    str *new_page = memory_zeroed(PAGE_SIZE, sizeof *new_page);
    if (atomic_compare_exchange_strong(entry, &page, new_page))
        return new_page;
    free(new_page);
    return page;
}

name_id names_intern(struct names *names, str text)
{
    if (!text.length)
        return NAME_NONE;
    struct hash128 hash = hash_text(text);
    struct shard *shard = &names->shards[hash.high >> (64 - SHARD_BITS)];

    pthread_mutex_lock(&shard->lock);
    if (shard->count * 3 >= shard->capacity * 2)
        grow(shard);
    struct name_slot *slot = find(shard, hash);
    if (!slot->id) {
        *slot = (struct name_slot){hash, atomic_fetch_add(&names->last_id, 1) + 1};
        page_of(names, slot->id)[slot->id % PAGE_SIZE] =
            (str){arena_copy(&shard->texts, text), text.length};
        shard->count++;
    }
    name_id id = slot->id;
    pthread_mutex_unlock(&shard->lock);
    return id;
}

str names_text(const struct names *names, name_id id)
{
    return id ? names->pages[id >> PAGE_BITS][id % PAGE_SIZE] : STR("");
}

int names_compare(const struct names *names, name_id a, name_id b)
{
    return a == b ? 0 : str_compare(names_text(names, a), names_text(names, b));
}
