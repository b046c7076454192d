// nvcc's own options, as the options of hipcc that mean the same.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// Appends `args` to `translated`. An option that only concerns the GPU's code is dropped, and one
// that is not nvcc's stays as it is. An architecture becomes --offload-arch=sm_NN.
bool nvcc_flags_translate(const string_list *args, struct arena *arena, string_list *translated,
                          struct error *error);

// Whether a name is that of an NVIDIA GPU, as nvcc_flags_translate writes it.
bool nvcc_is_gpu(const char *name);
