// docker and podman as engines. A checkout has one lasting container, which is set aside when it no
// longer matches the settings.
#pragma once

#include "workspace/container/engine.h"

extern const struct engine docker_engine;
