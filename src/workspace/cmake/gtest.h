// The results of a test program that kernkit ran itself, which may or may not use GoogleTest.
#pragma once

#include "workspace/cmake/results.h"

// By the custom of Automake and of Composable Kernel.
enum {
    PROGRAM_SKIP_STATUS = 77
};

struct program_run {
    const char *name;
    int exit_status;
    int64_t duration_ns;
    str output;
    VEC(str) reports; // GoogleTest's JSON reports: one for each test program that it ran
};

// Fills the empty `results` with GoogleTest's cases. If there are none, or they do not explain a
// failure, the program counts as one test.
void gtest_read_results(const struct program_run *run, result_list *results, struct arena *arena);
