// Where `kernkit profile` stores its results, for the commands that read or remove them.
#pragma once

#include "common/options/arguments.h"

// The folder for the project at `root`. Null if the project's settings cannot be read.
const char *profile_folder_find(const struct arguments *arguments, const char *root,
                                struct arena *arena, struct error *error);
