#pragma once

#include "common/base/walk.h"

// "byte 70 (line 3, column 9)", for an offset in a file's content.
const char *trace_position(const struct walk_file *file, uint64_t offset, struct arena *arena);
