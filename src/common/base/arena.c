#include "common/base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK_SIZE = 4 << 10,
    MAX_BLOCK_SIZE = 1 << 20,
};

struct arena_block {
    struct arena_block *previous;
    char bytes[];
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = memory_alloc(sizeof *block + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
    return block->bytes;
}

char *arena_alloc_raw(struct arena *arena, size_t size)
{
    // At least one spare byte follows, so that ASan sees an overrun.
    size_t padded = (size + ALIGNMENT) & ~(size_t)(ALIGNMENT - 1);
    char *start = NULL;
    if (padded > arena->left && padded > arena->block_size / 8 + FIRST_BLOCK_SIZE / 2) {
        start = add_block(arena, padded);
    } else {
        if (padded > arena->left) {
            arena->block_size = MIN(MAX(arena->block_size * 2, FIRST_BLOCK_SIZE), MAX_BLOCK_SIZE);
            arena->next = add_block(arena, arena->block_size);
            arena->left = arena->block_size;
        }
        start = arena->next;
        arena->next += padded;
        arena->left -= padded;
    }
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(arena_alloc_raw(arena, size), 0, size);
}

void *arena_copy_bytes(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);
    if (size && bytes)
        memcpy(copy, bytes, size);
    return copy;
}

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = MAX(count * 2, 4);
    void *larger = arena_alloc_raw(arena, *capacity * item_size);
    if (items)
        memcpy(larger, items, count * item_size);
    return larger;
}

char *arena_copy(struct arena *arena, str text)
{
    char *copy = arena_alloc_raw(arena, text.length + 1);
    memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        memory_exhausted();
    char *copy = arena_copy(arena, (str){text, (size_t)length});
    free(text);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *previous = arena->blocks->previous;
        free(arena->blocks);
        arena->blocks = previous;
    }
    *arena = (struct arena){0};
}
