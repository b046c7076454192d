// What the processor offers.
#pragma once

#include <stdbool.h>

// False also when KERNKIT_SIMD=portable asks for the code that every processor runs.
bool cpu_has_avx2(void);

// The cores that this process may keep busy.
int cpu_count(void);
