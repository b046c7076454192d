// The part of the JSON report that is about waiting. The caller owns the result.
#pragma once

#include "build_time/model/profile.h"

// Null if there is no schedule. `limit` is the most long poles, or 0 for all.
json_t *schedule_json(const struct profile *profile, size_t limit);
