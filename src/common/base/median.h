#pragma once

#include "common/base/vec.h"

typedef VEC(int64_t) sample_list;

// The middle sample, the lower of two, or 0 of none, in linear time. It empties the list.
int64_t median_take(sample_list *samples);
