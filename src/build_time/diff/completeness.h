// Work that is missing from a build looks like a saving, so such a build cannot pass the gate.
#pragma once

#include "build_time/model/profile.h"

// Why the builds cannot be judged, such as "the second build failed". Null if they can.
const char *completeness_problem(const struct profile *before, const struct profile *after,
                                 struct arena *arena);
