// The entry point of `kernkit docs`: finds the projects, reads each, and writes or checks its page.
#pragma once

#include "kernel_docs/page/page.h"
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
    const char *source_url; // of the given folder on the web, or null
    bool returns_text;      // return the text in docgen_run instead of writing a page
    enum publish_mode mode;
    int threads;
};

// The work for one project, or for the index.
struct docgen_job {
    struct arena arena;
    const char *root;
    const char *page; // the page's path
    enum publish_result result;
    const char *failure;   // for PUBLISH_FAILED
    finding_list findings; // with paths relative to the working folder
    struct index_entry entry;
    struct web_folder web; // the project's, if its links lead there
    json_t *json;
    int64_t cost; // for starting the largest projects first
};

struct docgen_run {
    struct arena arena;
    VEC(struct docgen_job) jobs; // sorted by folder; the index, if it is a file, is last
    size_t project_count;
    bool has_index;
    struct buffer text; // with `returns_text`
};

// `path` is a project or a folder of projects. Null means the project that contains the working
// folder, or else that folder. Fails only if no project is found or `output` is unusable; each job
// has its own result. Always call docgen_free.
bool docgen_run(struct docgen_run *run, const char *path, const struct docgen_options *options,
                struct error *error);
void docgen_free(struct docgen_run *run);
