#include "graph_run/runtime/core/allocation.h"

#include <pthread.h>
#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    MIN_GAP = 256 << 10,
    MAX_GAP_WIDTH = 64 << 20,
    MAX_REMEMBERED = 1 << 16, // freed allocations
};

#define MAX_REMEMBERED_BYTES ((size_t)1 << 38)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree; // of allocations, which with their gaps never overlap
static size_t used[HIPRT_MAX_DEVICES];

// The freed allocations whose addresses are still taken, oldest first.
static struct {
    struct allocation *ring[MAX_REMEMBERED];
    size_t first, count, bytes;
} remembered;

static uintptr_t floor_of(const struct allocation *allocation)
{
    return (uintptr_t)allocation->start - allocation->gap_before;
}

static size_t span_of(const struct allocation *allocation)
{
    return allocation->gap_before + allocation->size + allocation->gap_after;
}

static int compare(const void *a, const void *b)
{
    if (floor_of(a) < floor_of(b))
        return floor_of(b) - floor_of(a) >= span_of(a) ? -1 : 0;
    return floor_of(a) - floor_of(b) >= span_of(b);
}

static bool is_mapped_here(const struct allocation *allocation)
{
    return allocation->origin == ORIGIN_CALL || allocation->origin == ORIGIN_GRAPH;
}

static size_t charge_of(const struct allocation *allocation)
{
    return is_mapped_here(allocation) && allocation->memory == HIPRT_MEMORY_DEVICE
               ? allocation->size
               : 0;
}

size_t allocation_capacity(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * PAGE;
}

size_t allocation_used(int device)
{
    pthread_mutex_lock(&lock);
    size_t bytes = used[device];
    pthread_mutex_unlock(&lock);
    return bytes;
}

struct allocation *allocation_adopt(struct allocation wanted)
{
    struct allocation *allocation = memory_alloc(sizeof *allocation);
    *allocation = wanted;
    allocation->self = allocation;
    allocation->is_live = allocation->is_outstanding = wanted.origin != ORIGIN_GRAPH;
    allocation->references = allocation->is_outstanding;
    pthread_mutex_lock(&lock);
    struct allocation **found = (struct allocation **)tsearch(allocation, &tree, compare);
    bool is_new = found && *found == allocation;
    used[wanted.device] += is_new ? charge_of(allocation) : 0;
    pthread_mutex_unlock(&lock);
    if (is_new)
        return allocation;
    free(allocation);
    return NULL;
}

static size_t whole_pages(size_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

struct allocation *allocation_create(struct allocation wanted)
{
    size_t capacity = allocation_capacity();
    if (wanted.size > capacity || charge_of(&wanted) + allocation_used(wanted.device) > capacity)
        return NULL;
    size_t size = whole_pages(wanted.size);
    wanted.gap_before = settings.checks ? MIN(MAX(size, MIN_GAP), MAX_GAP_WIDTH) : 0;
    wanted.gap_after = size - wanted.size + MAX(wanted.gap_before, PAGE);
    char *mapping = mmap(NULL, span_of(&wanted), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (size >= 2 * (size_t)HUGE_PAGE)
        madvise(mapping, span_of(&wanted), MADV_HUGEPAGE);
    wanted.start = mapping + wanted.gap_before;
    struct allocation *allocation = allocation_adopt(wanted);
    if (!allocation) // the program unmapped registered memory, and this took its place
        munmap(mapping, span_of(&wanted));
    return allocation;
}

struct allocation allocation_at(const void *address)
{
    struct allocation key = {.start = (char *)address, .size = 1}, answer = {0};
    pthread_mutex_lock(&lock);
    struct allocation **found = (struct allocation **)tfind(&key, &tree, compare);
    if (found)
        answer = **found;
    pthread_mutex_unlock(&lock);
    return answer;
}

static void forget(struct allocation *allocation)
{
    tdelete(allocation, &tree, compare);
    if (is_mapped_here(allocation))
        munmap(allocation->start - allocation->gap_before, span_of(allocation));
    free(allocation);
}

static void remember(struct allocation *allocation)
{
    madvise(allocation->start, whole_pages(allocation->size), MADV_DONTNEED);
    while (remembered.count == MAX_REMEMBERED || remembered.bytes > MAX_REMEMBERED_BYTES) {
        remembered.bytes -= span_of(remembered.ring[remembered.first]);
        forget(remembered.ring[remembered.first]);
        remembered.first = (remembered.first + 1) % MAX_REMEMBERED;
        remembered.count--;
    }
    remembered.ring[(remembered.first + remembered.count++) % MAX_REMEMBERED] = allocation;
    remembered.bytes += span_of(allocation);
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
    if (!--allocation->references) {
        used[allocation->device] -= charge_of(allocation);
        allocation->is_live = false;
        if (settings.checks && is_mapped_here(allocation))
            remember(allocation);
        else
            forget(allocation);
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
    allocation->references += is_outstanding;
    pthread_mutex_unlock(&lock);
    if (was_outstanding)
        allocation_release(allocation);
}

void allocation_set_free_node(struct allocation *allocation, bool has_free_node)
{
    pthread_mutex_lock(&lock);
    allocation->has_free_node = has_free_node;
    pthread_mutex_unlock(&lock);
}

bool allocation_note_use(struct allocation *variable, int device, bool is_write)
{
    pthread_mutex_lock(&lock);
    variable->users |= UINT64_C(1) << device;
    variable->writers |= (uint64_t)is_write << device;
    bool is_mixed = variable->writers && variable->users & (variable->users - 1);
    pthread_mutex_unlock(&lock);
    return is_mixed;
}

void allocation_free(struct allocation *allocation, site_id site)
{
    allocation_set_live(allocation, false, site);
    allocation_set_outstanding(allocation, false);
}

static VEC(struct allocation *) listed;

static void list(const void *node, VISIT visit, int depth)
{
    (void)depth;
    struct allocation *allocation = *(struct allocation *const *)node;
    if ((visit == postorder || visit == leaf) && allocation->is_outstanding &&
        allocation->origin == ORIGIN_CALL && !allocation->name)
        VEC_PUSH(&listed, allocation);
}

void allocation_free_all(int device, site_id site)
{
    pthread_mutex_lock(&lock);
    twalk(tree, list);
    pthread_mutex_unlock(&lock);
    VEC_EACH (allocation, &listed)
        if ((*allocation)->device == device)
            allocation_free(*allocation, site);
    VEC_FREE(&listed);
}
