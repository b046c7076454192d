// A fixed task, whose CPU time says how fast this machine's cores are at the moment. That varies
// with the processor, its clock, and whatever shares its caches.
#pragma once

#include <stdint.h>

// Runs the task, which takes under a millisecond.
int64_t calibration_measure_ns(void);

// Two results can be compared only if they come with the same value of this.
uint32_t calibration_id(void);
