// HIP's plain types, spelt as its headers do, and what every call does on its way in and out.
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

// What HIP keeps for each of the program's threads.
struct caller {
    int device, capture_mode;
    hipError_t last_error;
    bool uses_own_stream; // in this call, the null stream stands for hipStreamPerThread
    int depth;            // of calls within calls; the outermost holds the lock
    const char *call;     // its name
    void *return_address;
    char *frame;
};

extern _Thread_local struct caller caller;

// The first statement of a call. One lock guards all that handles lead to. Workers never take it,
// and a call lets go of it while it waits.
#define API_CALL_NAMED(name)                                                                       \
    __attribute__((cleanup(call_end), unused)) int call_guard =                                    \
        call_begin(name, __builtin_return_address(0), __builtin_frame_address(0))
#define API_CALL API_CALL_NAMED(__func__)

int call_begin(const char *name, void *return_address, void *frame);
void call_end(const int *guard);
void call_unlock(void);
void call_lock(void);
const char *call_name(void);

// Makes `error` the thread's last, and returns it.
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
#define EXPECT(condition) REQUIRE(condition, hipErrorInvalidValue)
#define TRY(result)                                                                                \
    do {                                                                                           \
        hipError_t tried = (result);                                                               \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

// They are read when the library is loaded.
struct settings {
    int device_count, thread_count;
    int version; // HIP_VERSION of the program
    bool checks;
    const char *journal_folder; // or null
    const char *gpu;            // that the kernels must be for, or null
};

extern struct settings settings;

static inline bool is_rocm_7(void)
{
    return settings.version >= 70000000;
}

static inline bool is_device(int ordinal)
{
    return ordinal >= 0 && ordinal < settings.device_count;
}
