// How long each of a build folder's tests took when it last ran. CTest's own record would be
// overwritten by shards that run side by side.
#pragma once

#include "workspace/cmake/builder.h"
#include "workspace/cmake/results.h"

// An object of microseconds by name. The caller owns it.
json_t *durations_read(const struct builder *builder);

// They only balance shards, so a failure is not an error.
void durations_update(const struct builder *builder, const result_list *results);
