// The device clock. It follows the real clock, and jumps ahead when a kernel has busy-waited on it.
#pragma once

#include <stdint.h>

enum {
    CLOCK_SHADER_KHZ = 1700000,
    CLOCK_WALL_KHZ = 100000,
};

int64_t clock_real_ns(void);
int64_t clock_device_ns(void);

// Advances the device clock to this time. Does nothing if it is already later.
void clock_reach(int64_t time_ns);
