// A CMake build of kernkit's own, beside the user's.
#pragma once

#include "build_time/record/capture.h"

// Configures the project in `folder`/build unless that is to be kept, cleans it, and fills
// `command` with what builds the targets.
bool cmake_prepare(const struct capture_options *options, const char *folder, const char *shim,
                   string_list *command, struct arena *arena, struct error *error);

// The build as a user would type it, for the report.
const char *cmake_describe(const struct capture_options *options, struct arena *arena);
