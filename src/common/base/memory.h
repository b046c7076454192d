// Heap allocation that cannot fail: when memory runs out the process ends with status 2.
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for comparators.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
// The value of a macro as a string literal.
#define STRINGIFY(macro) STRINGIFY_TOKENS(macro)
#define STRINGIFY_TOKENS(tokens) #tokens
#define PRINTF_LIKE(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

_Noreturn void memory_exhausted(void);
// A text for memory_exhausted to write to stdout, such as an error document; null for none. It is
// not copied, so it must stay valid until it is replaced.
void memory_set_oom_message(const char *text);

// The caller owns each result and releases it with free(). None is ever null.
__attribute__((returns_nonnull)) void *memory_alloc(size_t size);
__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t count, size_t size);
