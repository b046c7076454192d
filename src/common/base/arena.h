// Memory that is released all at once. A zeroed arena is ready; one thread uses it at a time.
#pragma once

#include <stdarg.h>

#include "common/base/memory.h"
#include "common/base/str.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
    size_t block_size;
};

// Zeroed, and aligned for pointers and 64-bit numbers.
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))
#define ARENA_NEW(arena, type) ARENA_ARRAY(arena, type, 1)

// Not zeroed.
__attribute__((returns_nonnull)) char *arena_alloc_raw(struct arena *arena, size_t size);

// A copy of an array, which may be null if it is empty.
__attribute__((returns_nonnull)) void *arena_copy_bytes(struct arena *arena, const void *bytes,
                                                        size_t size);
#define ARENA_COPY(arena, items, count)                                                            \
    ((__typeof__(items))arena_copy_bytes(arena, (const void *)(items), sizeof *(items) * (count)))

// VEC_PUSH for a vector that lives in an arena, and so is never given to another VEC_ macro that
// grows or frees.
#define ARENA_PUSH(arena, vec, ...)                                                                \
    do {                                                                                           \
        (vec)->items = (__typeof__((vec)->items))arena_make_room(                                  \
            arena, (void *)(vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items);    \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)
__attribute__((returns_nonnull)) void *
arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

// Copies that end with a NUL.
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, str text);
PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

// Leaves the arena empty and usable.
void arena_free(struct arena *arena);
