// Environment settings that make a build run its compilers through kernkit-shim.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// Covers any build folder that CMake configures for the first time.
void interpose_in_cmake(const char *shim, string_list *environment, struct arena *arena);

// Also covers builds that find their compiler on PATH or in CC, CXX and similar variables. The
// links that this needs are kept in the user's cache, or else below `fallback_folder` or in /tmp.
bool interpose_everywhere(const char *shim, const char *fallback_folder, string_list *environment,
                          struct arena *arena, struct error *error);
