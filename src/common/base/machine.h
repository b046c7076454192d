// How much memory this machine has.
#pragma once

#include <stdint.h>

// All of it, or the limit of this process's container if that is less.
int64_t machine_memory_bytes(void);
