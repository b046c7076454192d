// `--timeline`: writes the whole build as a Chrome trace, which Perfetto opens.
#pragma once

#include "build_time/model/profile.h"
#include "common/base/error.h"

bool perfetto_save(const struct profile *profile, const char *path, struct error *error);
