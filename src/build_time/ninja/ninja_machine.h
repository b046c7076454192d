// The cores behind a ninja log. The log does not record them, and ninja's default is more jobs than
// cores, so its times include waiting for one.
#pragma once

#include "build_time/ninja/ninja_log.h"

// This machine's cores if it ran the log's last build, in `directory`. Otherwise 0.
int64_t ninja_machine_cores(const struct ninja_log *log, const char *directory);

// Sets work_ns in the entries of all runs but the last. They must be sorted by run.
// `cores` is 0 if unknown.
void ninja_machine_find_work(struct ninja_log *log, int64_t cores);
