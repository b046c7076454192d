// Detects this machine's GPUs. KERNKIT_SYSROOT names a folder to take /dev and /sys from instead.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

struct gpu_node {
    const char *path;   // on the host
    const char *target; // in a container
    unsigned group;
    bool is_usable; // by this user
};

// Zeroed, it has no GPUs.
struct gpus {
    VEC(struct gpu_node) amd_nodes; // /dev/kfd first
    const char *nvidia_smi;         // the program; null if there is no NVIDIA GPU
};

// Looks only at the device files, which is quick.
struct gpus gpus_find(struct arena *arena);

// Adds the architectures of the GPUs, such as gfx90a and sm_90, each once. Fails only if it is
// interrupted.
bool gpus_detect_archs(const struct gpus *gpus, string_list *archs, struct arena *arena,
                       struct error *error);

// Adds those in nvidia-smi's output, which has a line such as "9.0" for each GPU.
void gpus_read_capabilities(str text, string_list *archs, struct arena *arena);

// Adds those of a list such as "gfx90a;gfx942" or "sm_80,90".
bool gpus_read_archs(const char *text, string_list *archs, struct arena *arena,
                     struct error *error);

// Adds NAME=VALUE for each variable in which CMake projects expect them.
void gpus_add_definitions(const string_list *archs, string_list *definitions, struct arena *arena);

// Whether NAME=VALUE or NAME:TYPE=VALUE sets one of those variables.
bool gpus_is_definition(str definition);
