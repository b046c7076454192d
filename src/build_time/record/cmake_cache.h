// Copies the toolchain and options of an existing CMake build from its cache, which is only read.
#pragma once

#include "common/cmake/cmake.h"

// The variables that make CMake include launcher.cmake, and that give it the shim's path.
#define CMAKE_HOOK_VARIABLE "CMAKE_PROJECT_INCLUDE_BEFORE"
#define CMAKE_SHIM_VARIABLE "KERNKIT_SHIM"

// Gives the configuration the project, the generator and the cache entries of `old_build`.
bool cmake_cache_inherit(const char *old_build, struct cmake_configuration *configuration,
                         struct arena *arena, struct error *error);
