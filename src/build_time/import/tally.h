// Adds what one process did to the profile's rows, and to its pass. One thread at a time may call
// it.
#pragma once

#include "build_time/import/timeline.h"
#include "build_time/model/profile.h"

void tally_process(struct profile *profile, const struct timeline_process *process,
                   struct compiler_pass *pass, bool on_device);

// Groups the functions into families, once all processes are in.
void tally_function_families(struct profile *profile, int threads);
