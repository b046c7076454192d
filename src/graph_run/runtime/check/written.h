// Which bytes of device memory have a value. Each function accepts a null record, which stands for
// memory that always has. Thread-safe.
#pragma once

#include "graph_run/runtime/core/allocation.h"

void written_add_all(struct written_bytes *written);

// `low` and `high` are offsets into the allocation.
void written_add(struct written_bytes *written, size_t low, size_t high);
bool written_has_any(const struct written_bytes *written, size_t low, size_t high);
bool written_has_all(const struct written_bytes *written, size_t low, size_t high);
