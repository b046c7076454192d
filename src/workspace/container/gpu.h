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

// A file of the driver's that a container needs.
struct driver_file {
    const char *path, *target;
};

typedef VEC(struct driver_file) driver_file_list;

// Zeroed, it has no GPUs. All of it is in an arena.
struct gpus {
    VEC(struct gpu_node) amd_nodes; // /dev/kfd first, or WSL's device alone
    const char *nvidia_smi;         // the program; null if there is no NVIDIA GPU
    const char *survey;             // null unless they are another machine's

    // Under WSL 2, and null or empty elsewhere
    const char *wsl_device;
    const char *rocminfo; // the program, if the GPU is AMD's
    driver_file_list amd_files;
    driver_file_list nvidia_files; // for an engine that does not use NVIDIA's Container Toolkit
};

// WSL 2 has one device for the GPUs of all vendors. ROCm before 7.13 uses it only if told to.
#define WSL_DEVICE "/dev/dxg"
#define WSL_ROCM_SETTING "HSA_ENABLE_DXG_DETECTION=1"

#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

// `path`, below KERNKIT_SYSROOT.
const char *gpus_host_path(const char *path, struct arena *arena);

// Replaces this machine's GPUs with another's. A survey has a line "device NAME GID" for each
// device, with its name below /dev; those of KFD's properties and of nvidia-smi; and any others.
#define GPU_SURVEY_DEVICE "device "
void gpus_read_survey(struct gpus *gpus, str survey, struct arena *arena);

// Looks only at the device files, which is quick.
struct gpus gpus_find(struct arena *arena);

// Adds the architectures of the GPUs, such as gfx90a and sm_90, each once. Fails only if it is
// interrupted.
bool gpus_detect_archs(const struct gpus *gpus, string_list *archs, struct arena *arena,
                       struct error *error);

// Adds those in nvidia-smi's output, which has a line such as "9.0" for each GPU.
void gpus_read_capabilities(str text, string_list *archs, struct arena *arena);

// Adds those of the agents in rocminfo's output.
void gpus_read_agents(str text, string_list *archs, struct arena *arena);

// Adds those of a list such as "gfx90a;gfx942" or "sm_80,90".
bool gpus_read_archs(const char *text, string_list *archs, struct arena *arena,
                     struct error *error);

// Adds NAME=VALUE for each variable in which CMake projects expect them.
void gpus_add_definitions(const string_list *archs, string_list *definitions, struct arena *arena);

// Whether NAME=VALUE or NAME:TYPE=VALUE sets one of those variables.
bool gpus_is_definition(str definition);
