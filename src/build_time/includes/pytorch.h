// What names alone do not tell about PyTorch's headers.
#pragma once

#include "build_time/model/include_graph.h"

// Uses of a tensor that need a header, though they name nothing in it.
enum tensor_use {
    TENSOR_SEEN = 1, // always set, so that a result is never 0
    TENSOR_ARITHMETIC = 2,
    TENSOR_PRINTING = 4,
    TENSOR_INDEXING = 8,
    TENSOR_ANYTHING = 16,
};

// `text` must suit the lexer.
uint8_t pytorch_tensor_uses(str text);

// Each takes the path of a header.
bool pytorch_has(str path);
bool pytorch_defines_tensor(str path);

bool pytorch_serves(str path, unsigned uses);

// Whether an operator or a specialization in that header can be left out of account.
bool pytorch_never_applies(str path, str name);

struct binding_cost {
    int64_t device_ns, host_ns; // for the headers of tensors and of pybind11
    int64_t base_ns; // the host compiler's, for c10 and the C++ library, which a binding needs too
};

// What a device source spends on its binding after a change, which may be null. 0 if its kernels
// are built on ATen, so that they could not do without.
struct binding_cost pytorch_binding_cost(const struct profile *profile, const struct unit *unit,
                                         const struct include_change *change);
