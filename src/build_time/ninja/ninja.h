// Reads a schedule from the files that ninja keeps in a build folder.
#pragma once

#include "build_time/ninja/schedule.h"
#include "common/base/error.h"

#define NINJA_LOG_NAME ".ninja_log"

// Reads the last run in the log, with build.ninja and .ninja_deps if they are beside it. The
// schedule has no steps if the log has none. The caller then calls schedule_finish, and
// schedule_free whether or not this succeeds. Errors leave out the log's path. `cores` ran the
// build; if it is 0 and this machine did, this machine's count.
bool ninja_read(struct schedule *schedule, const char *log_path, int64_t cores, struct names *names,
                struct arena *arena, struct error *error);
