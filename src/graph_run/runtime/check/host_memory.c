#include "graph_run/runtime/check/host_memory.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "graph_run/runtime/core/hooks.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(struct watch *) watches; // those that are not gone, by address
static atomic_size_t watch_count;

// Set while this thread is in here, where it may free memory itself.
static _Thread_local bool is_inside;

static void enter(void)
{
    is_inside = true;
    pthread_mutex_lock(&lock);
}

static void leave(void)
{
    watch_count = watches.count;
    pthread_mutex_unlock(&lock);
    is_inside = false;
}

// The place of the first watch that is not below the address.
static size_t place_of(uintptr_t address)
{
    size_t low = 0, high = watches.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)watches.items[middle]->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void remove_places(size_t first, size_t end)
{
    memmove((void *)&watches.items[first], (const void *)&watches.items[end],
            (watches.count - end) * sizeof(void *));
    watches.count -= end - first;
}

struct watch *host_memory_watch(const char *address)
{
    enter();
    size_t place = place_of((uintptr_t)address);
    if (place == watches.count || watches.items[place]->address != address) {
        VEC_RESERVE(&watches, watches.count + 1);
        memmove((void *)&watches.items[place + 1], (const void *)&watches.items[place],
                (watches.count++ - place) * sizeof(void *));
        watches.items[place] = memory_zeroed(1, sizeof(struct watch));
        watches.items[place]->address = address;
    }
    struct watch *watch = watches.items[place];
    watch->references++;
    leave();
    return watch;
}

void host_memory_unwatch(struct watch *watch)
{
    if (!watch)
        return;
    enter();
    if (!--watch->references) {
        size_t place = place_of((uintptr_t)watch->address);
        if (!watch->is_gone)
            remove_places(place, place + 1);
        free(watch);
    }
    leave();
}

// `return_address` is that of the call that freed it, or null.
static void end_range(uintptr_t low, uintptr_t high, void *return_address)
{
    enter();
    bool is_watched = place_of(low) < place_of(high);
    leave();
    if (!is_watched)
        return;
    // Finding a site takes a lock under which memory is freed, so this one must not be held.
    site_id site = return_address ? site_above(return_address) : NO_SITE;
    enter();
    size_t first = place_of(low), end = place_of(high);
    for (size_t i = first; i < end; i++) {
        watches.items[i]->freed_at = site;
        watches.items[i]->is_gone = true;
    }
    remove_places(first, end);
    leave();
}

void host_memory_look_at_stack(void)
{
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!watch_count)
        return;
    if (!size && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    // A stack with no limit is said to reach down to the heap.
    uintptr_t frame = (uintptr_t)caller.frame, depth = frame - (uintptr_t)bottom;
    if (depth < size)
        end_range(frame - MIN(depth, 8 << 20), frame, NULL);
}

#ifndef IS_SANITIZED // a sanitizer has its own free, and finds these mistakes itself

static void (*_Atomic next_free)(void *);
static void *(*_Atomic next_realloc)(void *, size_t);

static size_t size_if_watching(void *block)
{
    return watch_count && block && !is_inside ? malloc_usable_size(block) : 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORT void free(void *block)
{
    // dlsym may itself free something, which is then left alone.
    static atomic_bool is_finding;
    if (!next_free && !atomic_exchange(&is_finding, true))
        next_free = (void (*)(void *))dlsym(RTLD_NEXT, "free");
    size_t size = size_if_watching(block);
    if (size)
        end_range((uintptr_t)block, (uintptr_t)block + size, __builtin_return_address(0));
    if (next_free)
        next_free(block);
}

EXPORT void *realloc(void *block, size_t wanted)
{
    if (!next_realloc)
        next_realloc = (void *(*)(void *, size_t))dlsym(RTLD_NEXT, "realloc");
    size_t size = size_if_watching(block);
    uintptr_t address = (uintptr_t)block;
    void *moved = next_realloc(block, wanted);
    if (size && moved && (uintptr_t)moved != address)
        end_range(address, address + size, __builtin_return_address(0));
    return moved;
}

EXPORT int munmap(void *start, size_t size)
{
    if (watch_count && !is_inside)
        end_range((uintptr_t)start, (uintptr_t)start + size, __builtin_return_address(0));
    return (int)syscall(SYS_munmap, start, size);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#endif
