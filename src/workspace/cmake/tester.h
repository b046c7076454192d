// Builds and runs a project's tests.
#pragma once

#include "workspace/cmake/builder.h"
#include "workspace/cmake/results.h"

struct test_options {
    const char *name;      // of a test or a program; null for all
    const char *filter;    // GoogleTest's for a program, and otherwise CTest's regular expression
    const char *label;     // of CTest's
    string_list arguments; // for the program, or else for CTest
    bool skips_build;
};

// The builder has been configured. Its status is that of the build if that failed, and otherwise
// that of the tests. To find no test is an error.
bool tester_run(struct builder *builder, const struct test_options *options, result_list *results,
                struct error *error);

// The names of CTest's tests. Fails only if it is interrupted.
bool tester_list(struct builder *builder, const char *label, string_list *names,
                 struct error *error);
