// Finds the step of a schedule that made a file. The answers are NO_INDEX if none did.
#pragma once

#include "build_time/ninja/schedule.h"

// The caller frees it with map_free.
struct map step_index_make(const struct schedule *schedule);

// `directory`, where the command ran, may be null.
uint32_t step_index_find(const struct map *steps, const char *directory, const char *output);

// The compile whose trace has that stem.
uint32_t step_index_find_stem(const struct map *steps, str absolute_stem);
