// Most kernels start with a test such as `if (i < n)`, which only threads of the last block fail.
// Vectorised, that makes every store a masked one, which is several times slower on some
// processors. So a row of threads is tested first, and if all pass, it runs a twin that has no
// test.
#pragma once

#include "graph_run/lower/ir_module.h"

// The names of the two twins are the kernel's after these.
#define GUARD_TEST "passes."
#define GUARD_OPEN "open."

struct guard {
    size_t line;   // of the branch; 0 if the kernel has no guard
    str condition; // its value
    bool passes_if;
};

// A guard ends the first block, in which nothing touches memory, and may lead straight to a return.
struct guard guard_find(const struct ir_symbol *kernel);

// Each appends a twin's body: one that returns whether a thread passes, and one for those that do.
void guard_test_body(const struct ir_symbol *kernel, struct guard guard, struct arena *arena,
                     ir_lines *body);
void guard_open_body(const struct ir_symbol *kernel, struct guard guard, struct arena *arena,
                     ir_lines *body);
