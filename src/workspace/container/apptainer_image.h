// The image that Apptainer runs: the user's own .sif or sandbox, or a .sif that kernkit has made
// from a registry's image and keeps in its cache.
#pragma once

#include "workspace/container/workspace.h"

// Where it is, or would be. Null with the cause in `error`.
const char *apptainer_image_path(const struct workspace *workspace, struct error *error);

// Sets the workspace's `image_id` too. A missing image is pulled first if the workspace allows.
bool apptainer_image_find(struct workspace *workspace, const char **path, struct error *error);

// Adds the command line that pulls it, if it is missing and the workspace allows that.
bool apptainer_image_plan(const struct workspace *workspace, string_list *command,
                          struct error *error);
