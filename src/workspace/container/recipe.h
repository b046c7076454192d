// How a workspace's container is named, and what it is made of.
#pragma once

#include "workspace/container/workspace.h"

// Identifies the container among those of all users and checkouts.
const char *recipe_key(const struct workspace *workspace);

const char *recipe_name(const struct workspace *workspace);

// The project's second mount point in the container, or null.
const char *recipe_alias(const struct workspace *workspace);

// All that cannot change while the container lives, as "WHAT=VALUE|" for each.
const char *recipe_setup(const struct workspace *workspace, const char *shared_folder);

// Adds a phrase for each way in which a container with the setup `old` is not what is wanted.
void recipe_changes(const char *old, const char *wanted, string_list *changes, struct arena *arena);

// Finds what the engine would explain badly, or only after it had made the container.
bool recipe_check(const struct workspace *workspace, struct error *error);

// The engine's words that make and start it.
void recipe_command(const struct workspace *workspace, const char *shared_folder,
                    string_list *words);

// The same for a twin with no name and no labels, which ends at once and is removed.
void recipe_trial(const struct workspace *workspace, const char *shared_folder, string_list *words);
