// Locates the kernkit-shim program.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

// Where kernkit-shim is: beside this program in a build tree, or where `cmake --install` puts it.
// Null if it is in neither place.
const char *shim_path_find(struct arena *arena, struct error *error);
