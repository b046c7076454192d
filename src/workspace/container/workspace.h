// A project and the place where its commands run: this machine, or its container.
#pragma once

#include "common/base/process.h"
#include "common/base/progress.h"
#include "workspace/container/gpu.h"
#include "workspace/container/runner.h"
#include "workspace/container/settings.h"

struct workspace {
    struct project project;
    struct settings settings;
    struct gpus gpus;
    struct arena *arena;
    struct progress progress;
    bool allows, pulls;

    const struct workspace_runner *runner;
    string_list plan; // the command lines of a dry run

    // Once a container has been sought
    const char *image_id;
    bool is_ready;
};

// `workspace` has its arena, progress, runner and flags set. Call workspace_close in any case.
bool workspace_open(struct workspace *workspace, const char *root, const struct wishes *wishes,
                    struct error *error);
void workspace_close(struct workspace *workspace);

static inline bool workspace_is_native(const struct workspace *workspace)
{
    return workspace->settings.engine == ENGINE_NATIVE;
}

// For deciding what to report. Actions go through the runner, and need not ask.
static inline bool workspace_is_dry_run(const struct workspace *workspace)
{
    return workspace->runner == &dry_runner;
}

// The architectures that the user named or, failing that, of the GPUs that are here. May be none.
bool workspace_archs(const struct workspace *workspace, string_list *archs, struct error *error);

// Fails if commands would not find this path of the machine's under the same name.
bool workspace_check_path(const struct workspace *workspace, const char *path, struct error *error);

// Starts the container if need be.
bool workspace_prepare(struct workspace *workspace, struct error *error);

// As process_run, after workspace_prepare, and with the workspace's environment.
bool workspace_run(struct workspace *workspace, const char *directory,
                   const struct process_options *options, struct process_result *result,
                   struct error *error);

// For process_capture: runs at the project root. In a dry run every query succeeds with no output,
// and is not recorded.
struct runner workspace_query_runner(struct workspace *workspace);

// Runs a query that may well fail, such as `ninja --version`. `argv` ends with null. `output` gets
// what it printed, or null if it is missing or failed. Returns false only if it was interrupted.
bool workspace_probe(struct workspace *workspace, const char *const *argv, const char **output,
                     struct error *error);
#define WORKSPACE_PROBE(workspace, output, error, ...)                                             \
    workspace_probe(workspace, (const char *const[]){__VA_ARGS__, NULL}, output, error)

// The status to end with: an interrupted command never looks like a success.
static inline int workspace_status(const struct process_result *result)
{
    return result->interrupted && !result->status ? 128 + result->interrupted : result->status;
}
