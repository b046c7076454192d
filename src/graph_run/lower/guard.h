// Most kernels start with a bounds test such as `if (i < n)`, which only threads of the last block
// fail. When vectorised, it makes every store a masked one, which is several times slower on some
// processors. So a row of threads is tested first, and if all pass, the row runs a variant without
// the test.
#pragma once

#include "graph_run/lower/ir_module.h"

// The name prefixes of the two variants.
#define GUARD_TEST "passes."
#define GUARD_PASSED "open."

struct bounds_guard {
    size_t line;    // of the branch; 0 if the kernel has no guard
    str condition;  // the value that it branches on
    bool passes_if; // the value of `condition` with which a thread continues
};

// A guard is the branch that ends the first basic block, if that block accesses no memory and one
// target only returns.
struct bounds_guard guard_find(const struct ir_symbol *kernel);

// Each appends a variant's body: one that returns whether a thread passes the guard, and one that
// assumes that it does.
void guard_test_body(const struct ir_symbol *kernel, struct bounds_guard guard, struct arena *arena,
                     ir_lines *body);
void guard_passed_body(const struct ir_symbol *kernel, struct bounds_guard guard,
                       struct arena *arena, ir_lines *body);
