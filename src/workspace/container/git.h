// What a workspace needs to know of git, read from its files.
#pragma once

#include "common/base/arena.h"

// For a worktree, the repository's own folder if that lies outside it. Otherwise null.
const char *git_outside_folder(const char *root, struct arena *arena);

// The branch, or "detached".
const char *git_branch(const char *root, struct arena *arena);
