// A schedule from the files that ninja keeps in a build folder.
#pragma once

#include "build_time/ninja/schedule.h"
#include "common/base/error.h"

#define NINJA_LOG_NAME ".ninja_log"

// Reads the last run in the log, with build.ninja and .ninja_deps if they are beside it. The
// schedule has no steps if the log has none, and is not yet finished. Errors leave out the log's
// path. Call schedule_free whether or not it succeeds.
bool ninja_read(struct schedule *schedule, const char *log_path, struct names *names,
                struct arena *arena, struct error *error);
