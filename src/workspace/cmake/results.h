// Test results, from any source, and their JUnit XML for CI services.
#pragma once

#include "common/formats/json.h"

enum test_status {
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED,
    TEST_STATUS_COUNT,
};

extern const char *const test_status_names[];

struct test_result {
    const char *name;
    enum test_status status;
    int64_t duration_ns;
    const char *reason, *output; // "" unless it failed
};

typedef VEC(struct test_result) result_list;

int64_t results_count(const result_list *results, enum test_status status);

// Adds a failed result for a whole program or step, unless some test has failed already.
void results_ensure_failure(result_list *results, const char *name, int exit_status, str output,
                            struct arena *arena);

// The part of a failed test's output that is kept: its end, without colours.
const char *results_output_tail(str output, struct arena *arena);

// A number of 10^`exponent` nanoseconds, or 0 if it is not a plausible duration.
int64_t results_read_duration_ns(str number, int exponent);

// An element of "tests" in docs/schemas/workspace.json, and the reader for an array of them.
json_t *results_test_json(const struct test_result *result);
void results_read_json(const json_t *tests, result_list *results, struct arena *arena);

void results_write_junit(const result_list *results, const char *suite, struct buffer *out);
