// Splits the entries of a ninja log into the runs of ninja that wrote them.
#pragma once

#include "build_time/ninja/ninja_log.h"

// Sets each entry's `run`, and the log's `runs` and `last_run_before_1_12`.
void ninja_runs_assign(struct ninja_log *log);
