#pragma once

#include "build_time/diff/diff.h"

// Adds the findings: what makes this comparison less sure than most.
void diff_add_caveats(struct diff *diff, const struct trial *trials, size_t count);
