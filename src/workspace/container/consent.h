// Anyone can write a project's kernkit.toml, so access beyond the project needs the user's consent,
// once for each checkout. Each consent is a file, and deleting that file revokes it.
#pragma once

#include "workspace/container/workspace.h"

// Fails, with a list, if any permission in the settings has not been allowed. With --allow, it
// stores a consent for each one instead.
bool consent_check(const struct workspace *workspace, struct error *error);

// The same for the [slurm] table, given as the `command` that it stands for.
bool consent_check_slurm(const struct workspace *workspace, const char *command,
                         struct error *error);
