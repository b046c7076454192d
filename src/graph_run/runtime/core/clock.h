// The devices' clock. It keeps pace with the real one, and jumps when a kernel has waited on it.
#pragma once

#include <stdint.h>

enum {
    CLOCK_SHADER_KHZ = 1700000,
    CLOCK_WALL_KHZ = 100000,
};

int64_t clock_real_ns(void);
int64_t clock_device_ns(void);

// Moves the devices' clock on to this time, unless it is past it.
void clock_reach(int64_t time_ns);
