#include "graph_run/runtime/core/memory_pool.h"

struct memory_pool *memory_pool_of_graphs(int device)
{
    static struct memory_pool pools[HIPRT_MAX_DEVICES];
    return &pools[device];
}

void memory_pool_add(struct memory_pool *pool, size_t size)
{
    pool->used_bytes += size;
    pool->used_high = MAX(pool->used_high, pool->used_bytes);
    pool->reserved_bytes = MAX(pool->reserved_bytes, pool->used_bytes);
    pool->reserved_high = MAX(pool->reserved_high, pool->reserved_bytes);
}

void memory_pool_remove(struct memory_pool *pool, size_t size)
{
    pool->used_bytes -= size;
    memory_pool_trim(pool, pool->release_threshold);
    if (pool->is_destroyed)
        memory_pool_destroy(pool);
}

void memory_pool_trim(struct memory_pool *pool, uint64_t kept_bytes)
{
    pool->reserved_bytes = MAX(pool->used_bytes, MIN(pool->reserved_bytes, kept_bytes));
}

void memory_pool_destroy(struct memory_pool *pool)
{
    pool->is_destroyed = true;
    if (!pool->used_bytes)
        free(pool);
}
