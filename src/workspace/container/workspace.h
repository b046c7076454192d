// A project and the place where its commands run: this machine, or its container.
#pragma once

#include "common/base/process.h"
#include "common/base/progress.h"
#include "workspace/container/gpu.h"
#include "workspace/container/link.h"
#include "workspace/container/runner.h"
#include "workspace/container/settings.h"

struct workspace {
    struct project project;
    struct settings settings;
    struct gpus gpus;
    struct arena *arena;
    struct progress progress;
    bool grants_consent; // --allow
    bool pulls_image;    // if it is missing

    const struct workspace_runner *runner;
    string_list plan; // the command lines of a dry run

    const char *image_id;    // null until the engine has been asked
    const char *daemon_host; // null unless the engine's daemon is on another machine
    struct container_link link;
    bool is_ready; // the container has been started
};

// The caller first sets the arena, progress, runner, grants_consent and pulls_image. Call
// workspace_close whether or not it succeeds.
bool workspace_open(struct workspace *workspace, const char *root,
                    const struct overrides *overrides, struct error *error);
void workspace_close(struct workspace *workspace);

static inline bool workspace_is_native(const struct workspace *workspace)
{
    return workspace->settings.engine == ENGINE_NATIVE;
}

static inline bool workspace_wants_gpus(const struct workspace *workspace)
{
    return strcmp(text_or(workspace->settings.gpu, ""), "none") != 0;
}

// For deciding what to report. Actions go through the runner, and need not ask.
static inline bool workspace_is_dry_run(const struct workspace *workspace)
{
    return workspace->runner == &dry_runner;
}

// Adds the architectures that the user named, or else those of this machine's GPUs, if any.
bool workspace_archs(const struct workspace *workspace, string_list *archs, struct error *error);

// Adds CMake's NAME=VALUE for `gpu`, which is as --gpu takes it, or null for this machine's.
bool workspace_define_archs(const struct workspace *workspace, const char *gpu,
                            string_list *definitions, struct error *error);

// Fails if a path of the host is not visible at the same place in the container.
bool workspace_check_path(const struct workspace *workspace, const char *path, struct error *error);

// Starts the container if necessary.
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

// The exit status: an interrupted command never looks like a success.
static inline int workspace_status(const struct process_result *result)
{
    if (result->interrupted && !result->status)
        return 128 + result->interrupted;
    return result->status;
}
