// How tests ended, read from what CTest or a test program printed.
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"

enum verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_COUNT,
};

extern const char *const verdict_names[];

struct test_result {
    const char *name;
    enum verdict verdict;
    int64_t duration_ns;
    const char *reason, *output; // of one that failed; otherwise ""
};

typedef VEC(struct test_result) result_list;

// By Automake's custom, and Composable Kernel's.
enum {
    RESULTS_SKIP_STATUS = 77
};

// The names in the output of `ctest -N`.
void results_list_ctest(str output, string_list *names, struct arena *arena);

// CTest must have been run with --output-on-failure.
void results_from_ctest(str output, result_list *results, struct arena *arena);

// GoogleTest's cases if it shows any. Otherwise, or if they do not explain its status, the program
// is one test.
void results_from_program(const char *name, str output, int status, int64_t duration_ns,
                          result_list *results, struct arena *arena);

int64_t results_count(const result_list *results, enum verdict verdict);

void results_junit(const result_list *results, const char *suite, struct buffer *out);
