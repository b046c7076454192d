// The whole build as a Chrome trace, which Perfetto opens.
#pragma once

#include "base/error.h"
#include "compile/profile.h"

bool perfetto_save(const struct profile *profile, const char *path, struct error *error);
