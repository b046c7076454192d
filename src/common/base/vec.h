// Growable arrays of any type. A zeroed vector is empty; VEC_FREE releases one.
// The macros evaluate their vector argument more than once.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "common/base/memory.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Returns `items`, moved if need be so that it holds at least `wanted` elements.
static inline void *vec_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(MAX(wanted, 8), *capacity * 2);
    return memory_resize(items, *capacity, item_size);
}

#define VEC_RESERVE(vec, wanted)                                                                   \
    ((vec)->items = (__typeof__((vec)->items))vec_reserve((void *)(vec)->items, &(vec)->capacity,  \
                                                          wanted, sizeof *(vec)->items))

#define VEC_PUSH(vec, ...)                                                                         \
    do {                                                                                           \
        VEC_RESERVE(vec, (vec)->count + 1);                                                        \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])

// Visits a pointer to each element. The body must not grow the vector.
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((void *)(vec)->items, (vec)->count, sizeof *(vec)->items, compare)   \
                      : (void)0)

// As VEC_SORT, with a context that the comparator receives as its third argument.
#define VEC_SORT_WITH(vec, compare, context)                                                       \
    ((vec)->count > 1 ? qsort_r((void *)(vec)->items, (vec)->count, sizeof *(vec)->items, compare, \
                                (void *)(context))                                                 \
                      : (void)0)

#define VEC_FREE(vec)                                                                              \
    (free((void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

// A list of C strings that it does not own.
typedef VEC(const char *) string_list;

// Places in another vector.
typedef VEC(uint32_t) index_list;
