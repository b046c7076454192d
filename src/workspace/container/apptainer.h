// Apptainer as an engine. It has no daemon and no lasting container: one is started for each run of
// kernkit, and ends with it. Only HOME is kept, in the state folder.
#pragma once

#include "workspace/container/engine.h"

extern const struct engine apptainer_engine;
