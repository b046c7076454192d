#pragma once

// cmocka needs these first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/arena.h"

// Each test gets an arena that is freed after it.
#define TEST(name)                                                                                 \
    static void name##_body(struct arena *arena);                                                  \
    static void name(void **state)                                                                 \
    {                                                                                              \
        struct arena arena = {0};                                                                  \
        (void)state;                                                                               \
        name##_body(&arena);                                                                       \
        arena_free(&arena);                                                                        \
    }                                                                                              \
    static void name##_body(struct arena *arena __attribute__((unused)))

#define assert_text(text, expected) assert_string_equal(arena_copy(arena, text), expected)
