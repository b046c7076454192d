// Reads .ninja_deps, which lists the files that each compile read.
#pragma once

#include "build_time/ninja/schedule.h"

// Sets the `headers` of the steps. `by_output` maps the hash_key of an output to its step.
// The file only adds detail, so another version is ignored, and reading stops at a damaged record.
void ninja_deps_read(str content, struct schedule *schedule, const struct map *by_output,
                     struct names *names);
