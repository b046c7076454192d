// Finds the kernel-builder projects at or below a path. If there are none, it is one extension.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

struct project_list {
    string_list roots;      // sorted
    const char *collection; // the folder that holds them, or null if the path is one project
};

// `path` is as for docgen_run. The list lives in `arena`.
bool projects_find(struct project_list *projects, const char *path, struct arena *arena,
                   struct error *error);

// Fails unless `folder` can hold the pages of all the projects without a name clash.
bool projects_check_output(const struct project_list *projects, const char *folder,
                           struct arena *arena, struct error *error);

// A number that grows with the time that reading the project will take.
int64_t projects_guess_cost(const char *root);
