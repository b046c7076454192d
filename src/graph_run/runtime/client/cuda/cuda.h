// Many programs include the header of CUDA's driver API and use none of it. kernkit has none of it.
#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
