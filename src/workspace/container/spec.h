// The container spec: the name, labels, mounts and devices of a workspace's container, and the
// engine's arguments that create it.
#pragma once

#include "workspace/container/workspace.h"

// Identifies the container among those of all users and checkouts.
const char *spec_key(const struct workspace *workspace);

const char *spec_name(const struct workspace *workspace);

// The user's name in the container.
const char *spec_user_name(struct arena *arena);

// The project's second mount point in the container, or null.
const char *spec_alias(const struct workspace *workspace);

// The value of the setup label: all that cannot be changed without replacing the container.
const char *spec_setup(const struct workspace *workspace, const char *shared_folder);

// Adds a description of each way in which the setup `old` differs from the one that is wanted.
void spec_changes(const char *old, const char *wanted, string_list *changes, struct arena *arena);

// The project, its repository, the settings' mounts and the files that a GPU needs.
mount_list spec_mounts(const struct workspace *workspace);

// Adds --mount and its value, which every engine takes.
void spec_add_mount(string_list *args, struct mount mount, struct arena *arena);

// Adds the arguments that give a container of docker or podman the GPUs.
void spec_add_gpus(const struct workspace *workspace, string_list *args);

// Catches errors that the engine would explain badly, or only after it had created the container.
bool spec_check(const struct workspace *workspace, struct error *error);

// Adds the engine's arguments that create and start the container.
void spec_run_args(const struct workspace *workspace, const char *shared_folder, string_list *args);

// The same for a trial container, which has no name or labels, exits at once and is removed.
void spec_trial_args(const struct workspace *workspace, const char *shared_folder,
                     string_list *args);
