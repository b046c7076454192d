// .ninja_deps: the files that each compile read.
#pragma once

#include "build_time/ninja/schedule.h"

// Sets the `headers` of the steps, which `by_output` finds by the hash_key of an output.
// They only add detail, so the file is read as far as it makes sense.
void ninja_deps_read(str content, struct schedule *schedule, const struct map *by_output,
                     struct names *names);
