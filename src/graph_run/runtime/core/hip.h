// HIP's basic types, named as in its headers, and what every API call does on entry and exit.
#pragma once

#include <stdbool.h>

#include "common/base/vec.h"
#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/runtime/client/neutral.h"

#define EXPORT __attribute__((visibility("default")))
#define ALIAS(name, target) EXPORT __typeof__(target) name __attribute__((alias(#target)))

#define HIP_ERROR(name, value, text) name = value,
#define HIP_CONSTANT(name, value) name = value,
enum {
    HIPRT_ERRORS(HIP_ERROR) HIPRT_CONSTANTS(HIP_CONSTANT)
};

typedef int hipError_t, hipMemcpyKind;
typedef void *hipStream_t, *hipEvent_t, *hipGraph_t, *hipGraphNode_t, *hipGraphExec_t;
typedef struct hiprt_size dim3;

// HIP's state for each of the program's threads.
struct api_caller {
    int device, capture_mode;
    hipError_t last_error;
    bool uses_per_thread_stream; // the null stream means hipStreamPerThread here
    int depth;                   // of nested API calls; the outermost holds the lock
    const char *call;            // the name of the outermost call
    void *return_address;
    char *frame;
};

extern _Thread_local struct api_caller caller;

// The first statement of every API call. It takes the API lock, which guards every object that has
// a handle. Workers never take that lock, and a call releases it while it waits.
#define API_CALL_NAMED(name)                                                                       \
    __attribute__((cleanup(call_end), unused)) int call_guard =                                    \
        call_begin(name, __builtin_return_address(0), __builtin_frame_address(0))
#define API_CALL API_CALL_NAMED(__func__)

int call_begin(const char *name, void *return_address, void *frame);
void call_end(const int *guard);
void call_unlock(void);
void call_lock(void);
const char *call_name(void);

// Records `error` as the thread's last error, and returns it.
static inline hipError_t fail(hipError_t error)
{
    caller.last_error = error;
    return error;
}

#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return fail(error);                                                                    \
    } while (0)
#define REQUIRE_VALID(condition) REQUIRE(condition, hipErrorInvalidValue)
#define TRY(result)                                                                                \
    do {                                                                                           \
        hipError_t try_error = (result);                                                           \
        if (try_error)                                                                             \
            return try_error;                                                                      \
    } while (0)

// Read from the environment when the library is loaded.
struct runtime_settings {
    int device_count, thread_count;
    int version; // HIP_VERSION of the program
    bool checks;
    const char *journal_folder;           // or null
    const char *gpu;                      // that the kernels must be compiled for, or null
    bool is_cuda, has_per_thread_default; // the program's units set these; see cuda/device.c
};

extern struct runtime_settings settings;

// Whether CUDA's rules apply in place of ROCm's.
static inline bool is_cuda(void)
{
    return settings.is_cuda;
}

// Where ROCm 7 changed a rule, it took CUDA's.
static inline bool is_rocm_7(void)
{
    return settings.version >= 70000000 || is_cuda();
}

// What the names of the program's API calls start with.
static inline const char *api_prefix(void)
{
    return is_cuda() ? "cuda" : "hip";
}

static inline bool is_device(int ordinal)
{
    return ordinal >= 0 && ordinal < settings.device_count;
}
