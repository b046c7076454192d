#include "graph_run/runtime/core/allocation.h"

#include <pthread.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/memory_pool.h"

enum {
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    MIN_GAP_BYTES = 256 << 10,
    MAX_GAP_BYTES = 64 << 20,
    MAX_QUARANTINED = 1 << 16, // freed allocations
    QUARANTINE_SHARE = 16,     // they take at most 1 / this of a limited address space
};

#define MAX_QUARANTINED_BYTES ((size_t)1 << 38)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree; // a tsearch tree; spans, gaps included, never overlap
static size_t used_bytes[HIPRT_MAX_DEVICES];

// Freed allocations whose addresses stay reserved, oldest first.
static struct {
    struct allocation *ring[MAX_QUARANTINED];
    size_t first, count, bytes;
} quarantine;

static uintptr_t span_start(const struct allocation *allocation)
{
    return (uintptr_t)allocation->start - allocation->gap_before;
}

static size_t span_size(const struct allocation *allocation)
{
    return allocation->gap_before + allocation->size + allocation->gap_after;
}

// Overlapping spans compare equal, so a search for one byte finds the allocation around it.
static int compare_spans(const void *a, const void *b)
{
    uintptr_t a_start = span_start(a), b_start = span_start(b);
    if (a_start < b_start && b_start - a_start >= span_size(a))
        return -1;
    if (a_start >= b_start && a_start - b_start >= span_size(b))
        return 1;
    return 0;
}

static bool owns_mapping(const struct allocation *allocation)
{
    if (allocation->origin == ORIGIN_VARIABLE)
        return allocation->device != 0;
    return allocation->origin == ORIGIN_CALL || allocation->origin == ORIGIN_GRAPH;
}

// The bytes that count against the device's memory.
static size_t device_bytes(const struct allocation *allocation)
{
    if (!owns_mapping(allocation) || allocation->memory != HIPRT_MEMORY_DEVICE)
        return 0;
    return allocation->size;
}

size_t allocation_capacity(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES;
}

size_t allocation_address_limit(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY}, data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(space.rlim_cur, data.rlim_cur);
}

size_t allocation_used(int device)
{
    pthread_mutex_lock(&lock);
    size_t bytes = used_bytes[device];
    pthread_mutex_unlock(&lock);
    return bytes;
}

struct allocation *allocation_adopt(struct allocation spec)
{
    struct allocation *allocation = memory_alloc(sizeof *allocation);
    *allocation = spec;
    allocation->self = allocation;
    allocation->is_live = spec.origin != ORIGIN_GRAPH;
    allocation->is_outstanding = allocation->is_live;
    allocation->references = allocation->is_outstanding ? 1 : 0;
    pthread_mutex_lock(&lock);
    struct allocation **found = (struct allocation **)tsearch(allocation, &tree, compare_spans);
    bool is_new = found && *found == allocation;
    if (is_new)
        used_bytes[spec.device] += device_bytes(allocation);
    pthread_mutex_unlock(&lock);
    if (is_new && settings.checks && spec.memory != HIPRT_MEMORY_DEVICE)
        host_access_watch(allocation);
    if (is_new)
        return allocation;
    free(allocation);
    return NULL;
}

static size_t round_to_pages(size_t size)
{
    return (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

// The size of the allocation's `written`, which follows its span.
static size_t written_size(const struct allocation *allocation)
{
    if (!settings.checks || !device_bytes(allocation) || allocation->origin == ORIGIN_VARIABLE)
        return 0;
    return round_to_pages(sizeof(struct written_bytes) + allocation->size / 8 + sizeof(uint64_t));
}

static size_t mapping_size(const struct allocation *allocation)
{
    return span_size(allocation) + written_size(allocation);
}

static void destroy(struct allocation *allocation)
{
    tdelete(allocation, &tree, compare_spans);
    if (owns_mapping(allocation))
        munmap(allocation->start - allocation->gap_before, mapping_size(allocation));
    free(allocation);
}

// Gives back the addresses of the allocations that were freed first.
static void shrink_quarantine(size_t max_count, size_t max_bytes)
{
    while (quarantine.count > max_count || quarantine.bytes > max_bytes) {
        quarantine.bytes -= mapping_size(quarantine.ring[quarantine.first]);
        destroy(quarantine.ring[quarantine.first]);
        quarantine.first = (quarantine.first + 1) % MAX_QUARANTINED;
        quarantine.count--;
    }
}

static void add_to_quarantine(struct allocation *allocation)
{
    madvise(allocation->start, mapping_size(allocation) - allocation->gap_before, MADV_DONTNEED);
    shrink_quarantine(MAX_QUARANTINED - 1, SIZE_MAX);
    quarantine.ring[(quarantine.first + quarantine.count) % MAX_QUARANTINED] = allocation;
    quarantine.count++;
    quarantine.bytes += mapping_size(allocation);
    // Under a limit on address space, most of it must remain for the program's own allocations.
    shrink_quarantine(MAX_QUARANTINED,
                      MIN(MAX_QUARANTINED_BYTES, allocation_address_limit() / QUARANTINE_SHARE));
}

static char *map_memory(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
}

struct allocation *allocation_create(struct allocation spec)
{
    size_t capacity = allocation_capacity();
    if (spec.size > capacity || device_bytes(&spec) + allocation_used(spec.device) > capacity)
        return NULL;
    size_t size = round_to_pages(spec.size);
    spec.gap_before = settings.checks ? MIN(MAX(size, MIN_GAP_BYTES), MAX_GAP_BYTES) : 0;
    spec.gap_after = size - spec.size + MAX(spec.gap_before, PAGE_BYTES);
    char *mapping = map_memory(mapping_size(&spec));
    if (mapping == MAP_FAILED) {
        pthread_mutex_lock(&lock);
        shrink_quarantine(0, 0);
        pthread_mutex_unlock(&lock);
        mapping = map_memory(mapping_size(&spec));
    }
    if (mapping == MAP_FAILED)
        return NULL;
    if (size >= 2 * (size_t)HUGE_PAGE_BYTES)
        madvise(mapping, span_size(&spec), MADV_HUGEPAGE);
    spec.start = mapping + spec.gap_before;
    if (written_size(&spec))
        spec.written = (struct written_bytes *)(mapping + span_size(&spec));
    struct allocation *allocation = allocation_adopt(spec);
    if (!allocation) // the program unmapped registered memory, and this took its place
        munmap(mapping, mapping_size(&spec));
    else if (allocation->pool && allocation->is_outstanding)
        memory_pool_add(allocation->pool, allocation->size);
    return allocation;
}

struct allocation allocation_at(const void *address)
{
    struct allocation key = {.start = (char *)address, .size = 1};
    struct allocation copy = {0};
    pthread_mutex_lock(&lock);
    struct allocation **found = (struct allocation **)tfind(&key, &tree, compare_spans);
    if (found)
        copy = **found;
    pthread_mutex_unlock(&lock);
    return copy;
}

void allocation_retain(struct allocation *allocation)
{
    pthread_mutex_lock(&lock);
    allocation->references++;
    pthread_mutex_unlock(&lock);
}

void allocation_release(struct allocation *allocation)
{
    pthread_mutex_lock(&lock);
    allocation->references--;
    if (!allocation->references) {
        used_bytes[allocation->device] -= device_bytes(allocation);
        allocation->is_live = false;
        if (settings.checks && owns_mapping(allocation) && !allocation->copies)
            add_to_quarantine(allocation);
        else
            destroy(allocation);
    }
    pthread_mutex_unlock(&lock);
}

void allocation_set_live(struct allocation *allocation, bool is_live, site_id site)
{
    pthread_mutex_lock(&lock);
    allocation->is_live = is_live;
    allocation->freed_at = is_live ? NO_SITE : site;
    pthread_mutex_unlock(&lock);
}

void allocation_set_outstanding(struct allocation *allocation, bool is_outstanding)
{
    pthread_mutex_lock(&lock);
    bool was_outstanding = allocation->is_outstanding;
    allocation->is_outstanding = is_outstanding;
    if (is_outstanding)
        allocation->references++;
    pthread_mutex_unlock(&lock);
    if (allocation->pool && is_outstanding && !was_outstanding)
        memory_pool_add(allocation->pool, allocation->size);
    if (allocation->pool && was_outstanding && !is_outstanding)
        memory_pool_remove(allocation->pool, allocation->size);
    if (was_outstanding)
        allocation_release(allocation);
}

void allocation_set_free_node(struct allocation *allocation, bool has_free_node)
{
    pthread_mutex_lock(&lock);
    allocation->has_free_node = has_free_node;
    pthread_mutex_unlock(&lock);
}

void allocation_free(struct allocation *allocation, site_id site)
{
    allocation_set_live(allocation, false, site);
    allocation_set_outstanding(allocation, false);
}

// twalk passes no context to its callback. The API lock guards this list.
static VEC(struct allocation *) freeable;

static void collect_freeable(const void *node, VISIT visit, int depth)
{
    (void)depth;
    struct allocation *allocation = *(struct allocation *const *)node;
    if ((visit == postorder || visit == leaf) && allocation->is_outstanding &&
        allocation->origin == ORIGIN_CALL && !allocation->name)
        VEC_PUSH(&freeable, allocation);
}

void allocation_free_all(int device, site_id site)
{
    pthread_mutex_lock(&lock);
    twalk(tree, collect_freeable);
    pthread_mutex_unlock(&lock);
    VEC_EACH (allocation, &freeable)
        if ((*allocation)->device == device)
            allocation_free(*allocation, site);
    VEC_FREE(&freeable);
}
