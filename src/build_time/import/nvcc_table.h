// The table that `nvcc --time FILE` appends to.
#pragma once

#include "build_time/model/profile.h"
#include "common/base/error.h"

enum {
    NVCC_TABLE_SIZE_LIMIT = 256 << 20
};

// Whether a file that starts with `head` is such a table.
bool nvcc_table_recognizes(str head);

// Adds a pass to the profile for each row of the latest compile of each object, or on failure
// none. The passes of one compile have the same source, invocation and object.
bool nvcc_table_read(struct profile *profile, uint32_t file, str content, struct error *error);
