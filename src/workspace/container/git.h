// What a workspace needs to know about a git checkout, read from its files without running git.
#pragma once

#include "common/base/arena.h"

// For a linked worktree, the main repository's git folder if that is outside it. Otherwise null.
const char *git_external_repository(const char *root, struct arena *arena);

// The branch, or "detached".
const char *git_branch(const char *root, struct arena *arena);
