// The entry point of `kernkit docs --diff`: compares each project with an earlier version of it.
#pragma once

#include "common/report/document.h"
#include "kernel_docs/diff/changes.h"

struct project_diff {
    const char *name, *root;
    const char *before_version, *after_version; // null if unknown
    bool version_went_up;
    interface_change_list changes; // those that break callers first
    size_t breaking_count;
    size_t omission_count; // places in either version that could not be read
};

struct docs_diff {
    struct arena arena;
    const char *before;
    const char *folder_name; // of the project, or of the folder of projects
    VEC(struct project_diff) projects;
    finding_list findings; // an error for each project that breaks callers within one version
};

// `path` is as for docgen_run, and `before` is a folder or a git revision. Always free the arena.
bool docs_diff_run(struct docs_diff *diff, const char *path, const char *before,
                   struct error *error);

json_t *docs_diff_json(const struct docs_diff *diff);
void docs_diff_document(const struct docs_diff *diff, struct document *document);
