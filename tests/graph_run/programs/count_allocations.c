// When preloaded, this counts the allocations of all threads.
#include <stdatomic.h>
#include <stddef.h>

static atomic_long count;

long allocations_so_far(void)
{
    return count;
}

#define COUNTED(name, own_name, parameters, arguments)                                             \
    void *own_name parameters;                                                                     \
    void *name parameters                                                                          \
    {                                                                                              \
        count++;                                                                                   \
        return own_name arguments;                                                                 \
    }

COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t number, size_t size), (number, size))
COUNTED(realloc, __libc_realloc, (void *block, size_t size), (block, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
