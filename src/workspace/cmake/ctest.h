// Reads CTest's version, its JSON listing and its JUnit report.
#pragma once

#include "common/base/error.h"
#include "workspace/cmake/results.h"

// Fails if the output of `ctest --version` names a version that has no --output-junit.
bool ctest_check_version(str output, struct error *error);

// The "tests" in the output of `ctest --show-only=json-v1`, or null. The caller owns them.
json_t *ctest_read_tests(str output);

// Adds the names in that output. False if it has no listing.
bool ctest_read_listing(str output, string_list *names, struct arena *arena);

// Adds the results in the file that --output-junit wrote. `console` is what that run printed.
bool ctest_read_report(str xml, str console, result_list *results, struct arena *arena,
                       struct error *error);

// Adds the tests that had finished in a run that left no report, from what CTest printed.
void ctest_read_progress(str console, result_list *results, struct arena *arena);
