#pragma once

#include "build_time/ninja/ninja_log.h"

// Sets each entry's `run`, and the log's `runs` and `last_run_is_old`.
void ninja_runs_assign(struct ninja_log *log);
