// A fixed task, whose CPU time says how fast this machine's cores are at the moment. That varies
// with the processor, its clock, and whatever shares its caches.
#pragma once

#include <stdint.h>

// Runs the task, which takes under a millisecond. Profiles are compared by the result, so a
// different task needs a new member in the record.
int64_t calibration_measure_ns(void);
