// What in one build is the same thing in another.
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"
#include "common/report/shorten.h"

typedef VEC(struct path_label) label_list;

// A key that a C++ name keeps in another checkout, after an edit that moves its lambdas, and with
// other architectures or library versions in its namespaces.
uint64_t matching_name_key(str name, struct buffer *scratch);

// For each path of `after`, its place in `before` or NO_INDEX. Paths match by as many of their last
// folders as tell them from the others. A unit's variant counts only where it must.
// The caller frees the result.
uint32_t *matching_pair_paths(const label_list *before, const label_list *after);
