// Tells the project's headers from those of the system, a toolchain or a package environment, which
// the project cannot change.
#pragma once

#include "build_time/model/profile.h"

// Finds where toolchains and environments are installed, from the headers that the build read.
void system_headers_find_prefixes(struct profile *profile);

bool is_system_header(const struct profile *profile, str path);
