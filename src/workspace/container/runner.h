// Every action by which a workspace changes anything. The live runner does them. The dry runner
// adds each command to the workspace's plan, and runs, writes and locks nothing.
#pragma once

#include "common/base/process.h"

struct workspace;

struct workspace_runner {
    // As process_run, in `directory` of the workspace. `query` is for a command that only informs
    // kernkit: its output is not masked, and in a dry run it succeeds with none, and is not
    // recorded.
    bool (*run)(struct workspace *workspace, const char *directory,
                const struct process_options *options, struct process_result *result,
                struct error *error);
    bool (*query)(struct workspace *workspace, const char *directory,
                  const struct process_options *options, struct process_result *result,
                  struct error *error);

    bool (*start_container)(struct workspace *workspace, struct error *error);
    // As an engine's `remove`.
    bool (*remove_containers)(struct workspace *workspace, bool removes_kept, string_list *names,
                              struct error *error);

    // As file_write_below, folder_remove, rmdir, file_lock and temporary_folder.
    bool (*write_file)(const char *folder, const char *name, str content, struct error *error);
    bool (*remove)(const char *path, struct error *error);
    int (*remove_if_empty)(const char *path);
    bool (*lock)(const char *path, bool waits, int *fd);
    const char *(*make_temporary_folder)(const char *parent, const char *stem, struct arena *arena,
                                         struct error *error);
};

extern const struct workspace_runner live_runner, dry_runner;
