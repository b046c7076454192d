// Copies the toolchain and options of an existing CMake build from its cache, which is only read.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// The variables that make CMake include launcher.cmake, and that give it the shim's path.
#define CMAKE_HOOK_VARIABLE "CMAKE_PROJECT_INCLUDE_BEFORE"
#define CMAKE_SHIM_VARIABLE "KERNKIT_SHIM"

// Appends the arguments that configure `new_build` like `old_build`, and sets `source` to the
// project that it builds.
bool cmake_cache_inherit(const char *old_build, const char *new_build, const char **source,
                         string_list *arguments, struct arena *arena, struct error *error);
