// What a container engine does for a workspace. Nothing above this knows which engine it is.
#pragma once

#include "workspace/container/workspace.h"

// A container that kernkit created.
struct container {
    const char *id, *name;
    const char *state;       // "running", "exited", "paused", ...
    const char *key, *setup; // its labels
    const char *former_name; // null unless it was set aside for one with other settings
};

struct engine {
    // Starts the container if necessary. `socket` is then connected to a supervisor inside it, and
    // the caller must close it.
    bool (*connect)(struct workspace *workspace, int *socket, struct error *error);

    // An engine with no lasting container has no `inspect`, `remove` or `plan_removal`.
    //
    // Finds the container without starting it, and describes how it differs from the settings. Its
    // `id` is null if there is none.
    bool (*inspect)(struct workspace *workspace, struct container *found, string_list *changes,
                    struct error *error);

    // Removes the container with the name in the settings or, with no name, all of the checkout's.
    // Those that were set aside go only with `removes_kept`. Adds their names.
    bool (*remove)(struct workspace *workspace, bool removes_kept, string_list *names,
                   struct error *error);

    // For a dry run, these add the command line by which a user would do the same, if one is
    // needed. That of `exec` ends before the command. A variable with no value is passed on.
    bool (*plan_start)(struct workspace *workspace, string_list *command, struct error *error);
    bool (*plan_exec)(const struct workspace *workspace, const char *directory,
                      const string_list *environment, string_list *command, struct error *error);
    void (*plan_removal)(const struct workspace *workspace, string_list *command);
};

// The workspace must not be native.
const struct engine *engine_of(const struct workspace *workspace);

static inline bool engine_keeps_container(const struct workspace *workspace)
{
    return engine_of(workspace)->inspect;
}

// Whether the checkout may have a container. A native workspace may, if one was started with flags:
// it then switches to that container's engine.
bool engine_select(struct workspace *workspace);

// Removes the state folders, and adds the paths of those that existed. The container must be gone.
bool engine_remove_state(struct workspace *workspace, string_list *removed, struct error *error);
