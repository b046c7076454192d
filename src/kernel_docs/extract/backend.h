// The builder's backends: the kinds of hardware for which it makes a build each.
#pragma once

#include "common/formats/json.h"
#include "kernel_docs/cxx/condition.h"

enum backend {
    BACKEND_CANN,
    BACKEND_CPU,
    BACKEND_CUDA,
    BACKEND_METAL,
    BACKEND_NEURON,
    BACKEND_ROCM,
    BACKEND_TPU,
    BACKEND_XPU,
    BACKEND_COUNT,
};

typedef uint32_t backend_set;

#define BACKEND(name) (1U << BACKEND_##name)
#define ALL_BACKENDS ((1U << BACKEND_COUNT) - 1)
// Those for which the builder compiles sources.
#define NATIVE_BACKENDS                                                                            \
    (BACKEND(CPU) | BACKEND(CUDA) | BACKEND(METAL) | BACKEND(ROCM) | BACKEND(XPU))

// As build.toml spells it.
const char *backend_name(enum backend backend);

// "CPU, CUDA and ROCm".
const char *backend_titles(backend_set set, struct arena *arena);
json_t *backend_json(backend_set set);

// Whether the builder defines a macro for a backend. Unknown if it is none of the builder's.
struct cxx_value backend_defines(int backend, str macro);

// The backends that dispatch keys or device types, with commas between them, stand for. None for
// "Meta" or "Autograd".
backend_set backend_of_key(str key);

// Whether it is a dispatch key at all, rather than a variable that holds one.
bool backend_knows_key(str key);
