// Environment settings that lead a build to kernkit-shim instead of its compilers.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// For whatever CMake configures afresh.
void interpose_in_cmake(const char *shim, string_list *environment, struct arena *arena);

// That, and for whatever finds its compiler on PATH or in CC, CXX and their like. The links that
// this needs are kept in the user's cache, or failing that below `spare_folder` or in /tmp.
bool interpose_everywhere(const char *shim, const char *spare_folder, string_list *environment,
                          struct arena *arena, struct error *error);
