// The CMake build that `kernkit profile` keeps for itself, apart from the user's.
#pragma once

#include "build_time/record/capture.h"

// Configures the project in `folder`/build, or cleans that if its configuration is to be kept.
// Fills `command` with the command that builds the targets.
bool capture_cmake_prepare(const struct capture_options *options, const char *folder,
                           const char *shim, string_list *command, struct arena *arena,
                           struct error *error);

// The folder of the user's that this build must leave as it is.
const char *capture_cmake_sources(const struct capture_options *options, struct arena *arena);

// The build command for the report, without the folder.
const char *capture_cmake_describe(const struct capture_options *options, struct arena *arena);
