// `kernkit docs` from end to end: finds the projects, reads each, and puts its page in place.
#pragma once

#include "kernel_docs/page/index.h"
#include "kernel_docs/page/publish.h"

enum docgen_format {
    DOCGEN_MARKDOWN,
    DOCGEN_HTML,
    DOCGEN_JSON,
};

struct docgen_options {
    enum docgen_format format;
    // The page's file or, for many projects, a folder for the pages. Null for docs/ in each
    // project.
    const char *output;
    bool keeps_text; // the text is the result, and no page is written
    enum publish_mode mode;
    int threads;
};

// A project, or the index.
struct docgen_job {
    struct arena arena;
    const char *root;
    const char *page; // where it belongs
    enum publish_result result;
    const char *failure;   // for PUBLISH_FAILED
    finding_list findings; // with paths that lead from the working folder
    struct index_entry entry;
    json_t *json;
    int64_t weight;
};

struct docgen_run {
    struct arena arena;
    VEC(struct docgen_job) jobs; // sorted by folder; the index, if it is a file, is last
    size_t project_count;
    bool has_index;
    struct buffer text; // with `keeps_text`
};

// `path` is a project, a folder of them, or null for the working folder or the project that it is
// in. Fails only if no project is found; each job tells its own result. Always call docgen_free.
bool docgen_run(struct docgen_run *run, const char *path, const struct docgen_options *options,
                struct error *error);
void docgen_free(struct docgen_run *run);
