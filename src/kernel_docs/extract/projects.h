// Finds the kernel projects that a path means.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

struct project_list {
    string_list roots;      // sorted
    const char *collection; // the folder that holds them, or null if the path is one project's
};

// As docgen_run takes `path`. The list lives in `arena`.
bool projects_find(struct project_list *projects, const char *path, struct arena *arena,
                   struct error *error);

// Whether the pages of all can go into the one folder.
bool projects_check_output(const struct project_list *projects, const char *folder,
                           struct arena *arena, struct error *error);
