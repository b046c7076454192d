// Builds and runs a project's tests.
#pragma once

#include "workspace/cmake/builder.h"
#include "workspace/cmake/results.h"

struct test_options {
    const char *name;      // of a test or a program; null for all
    const char *filter;    // GoogleTest's for a program, and otherwise CTest's regular expression
    const char *label;     // a CTest label
    string_list arguments; // for the program, or else for CTest
    bool skips_build;

    // If set, no test runs, and this gets the shards that test_split.h describes.
    json_t **shards;
    size_t max_shards;
    const char *selection; // the file of one shard's numbers, for CTest's -I; or null
};

// The build folder must be configured. The builder's status is that of the build if that failed,
// and otherwise that of the tests.
bool tester_run(struct builder *builder, const struct test_options *options, result_list *results,
                struct error *error);

// Adds the names of CTest's tests, of that label unless it is null. Fails only if interrupted.
bool tester_list(struct builder *builder, const char *label, string_list *names,
                 struct error *error);
