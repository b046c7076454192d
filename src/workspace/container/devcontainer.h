// Reads the image from a project's devcontainer.json.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"

// Sets `image` if the project has a devcontainer.json that names one. Nothing else in it is used.
bool devcontainer_image(const char *root, const char **image, struct arena *arena,
                        struct error *error);
