// The interface between the runtime and layouts.c. The runtime is built without HIP's headers, so
// it knows HIP's structures only in these version-neutral forms, which layouts.c converts to and
// from.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Values that are the same in every HIP version. layouts.c asserts that the user's headers agree.
#define HIPRT_ERRORS(X)                                                                            \
    X(hipSuccess, 0, "no error")                                                                   \
    X(hipErrorInvalidValue, 1, "invalid argument")                                                 \
    X(hipErrorOutOfMemory, 2, "out of memory")                                                     \
    X(hipErrorInvalidConfiguration, 9, "invalid configuration argument")                           \
    X(hipErrorInvalidPitchValue, 12, "invalid pitch argument")                                     \
    X(hipErrorInvalidSymbol, 13, "invalid device symbol")                                          \
    X(hipErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                     \
    X(hipErrorMissingConfiguration, 52, "the launch has no configuration")                         \
    X(hipErrorInvalidDeviceFunction, 98, "invalid device function")                                \
    X(hipErrorInvalidDevice, 101, "invalid device ordinal")                                        \
    X(hipErrorInvalidContext, 201, "invalid device context")                                       \
    X(hipErrorUnsupportedLimit, 215, "limit is not supported")                                     \
    X(hipErrorOperatingSystem, 304, "a call to the operating system failed")                       \
    X(hipErrorInvalidHandle, 400, "invalid resource handle")                                       \
    X(hipErrorIllegalState, 401, "the operation cannot be performed in the present state")         \
    X(hipErrorNotFound, 500, "not found")                                                          \
    X(hipErrorNotReady, 600, "device not ready")                                                   \
    X(hipErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                     \
    X(hipErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                       \
    X(hipErrorContextIsDestroyed, 709, "context is destroyed")                                     \
    X(hipErrorHostMemoryAlreadyRegistered, 712, "the memory is already registered")                \
    X(hipErrorHostMemoryNotRegistered, 713, "the memory is not registered")                        \
    X(hipErrorLaunchFailure, 719, "unspecified launch failure")                                    \
    X(hipErrorCooperativeLaunchTooLarge, 720, "too many blocks in a cooperative launch")           \
    X(hipErrorNotSupported, 801, "operation not supported")                                        \
    X(hipErrorStreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")   \
    X(hipErrorStreamCaptureInvalidated, 901, "an earlier error invalidated the capture")           \
    X(hipErrorStreamCaptureMerge, 902, "the operation would merge two captures")                   \
    X(hipErrorStreamCaptureUnmatched, 903, "the capture was not begun in this stream")             \
    X(hipErrorStreamCaptureUnjoined, 904, "the capture has unjoined work")                         \
    X(hipErrorStreamCaptureIsolation, 905, "the dependency would cross the capture's boundary")    \
    X(hipErrorStreamCaptureImplicit, 906, "the null stream would depend on a capturing stream")    \
    X(hipErrorCapturedEvent, 907, "the event was last recorded in a capturing stream")             \
    X(hipErrorStreamCaptureWrongThread, 908, "the capture was begun by another thread")            \
    X(hipErrorGraphExecUpdateFailure, 910, "the graph differs in more than an update can change")  \
    X(hipErrorUnknown, 999, "unknown error")

#define HIPRT_CONSTANTS(X)                                                                         \
    X(hipMemcpyHostToHost, 0)                                                                      \
    X(hipMemcpyHostToDevice, 1)                                                                    \
    X(hipMemcpyDeviceToHost, 2)                                                                    \
    X(hipMemcpyDeviceToDevice, 3)                                                                  \
    X(hipMemcpyDefault, 4)                                                                         \
    X(hipStreamNonBlocking, 1)                                                                     \
    X(hipEventBlockingSync, 1)                                                                     \
    X(hipEventDisableTiming, 2)                                                                    \
    X(hipEventInterprocess, 4)                                                                     \
    X(hipLimitPrintfFifoSize, 1)                                                                   \
    X(hipLimitMallocHeapSize, 2)                                                                   \
    X(hipMemLocationTypeDevice, 1)                                                                 \
    X(hipMemAccessFlagsProtReadWrite, 3)                                                           \
    X(hipMemPoolReuseFollowEventDependencies, 1)                                                   \
    X(hipMemPoolReuseAllowInternalDependencies, 3)                                                 \
    X(hipMemPoolAttrReleaseThreshold, 4)                                                           \
    X(hipMemPoolAttrReservedMemCurrent, 5)                                                         \
    X(hipMemPoolAttrReservedMemHigh, 6)                                                            \
    X(hipMemPoolAttrUsedMemCurrent, 7)                                                             \
    X(hipMemPoolAttrUsedMemHigh, 8)                                                                \
    X(hipStreamCaptureModeGlobal, 0)                                                               \
    X(hipStreamCaptureModeThreadLocal, 1)                                                          \
    X(hipStreamCaptureModeRelaxed, 2)                                                              \
    X(hipStreamCaptureStatusNone, 0)                                                               \
    X(hipStreamCaptureStatusActive, 1)                                                             \
    X(hipStreamCaptureStatusInvalidated, 2)                                                        \
    X(hipStreamAddCaptureDependencies, 0)                                                          \
    X(hipStreamSetCaptureDependencies, 1)                                                          \
    X(hipGraphInstantiateFlagAutoFreeOnLaunch, 1)                                                  \
    X(hipGraphExecUpdateSuccess, 0)                                                                \
    X(hipGraphExecUpdateError, 1)                                                                  \
    X(hipGraphExecUpdateErrorTopologyChanged, 2)                                                   \
    X(hipGraphExecUpdateErrorNodeTypeChanged, 3)                                                   \
    X(hipGraphExecUpdateErrorParametersChanged, 5)                                                 \
    X(hipGraphExecUpdateErrorNotSupported, 6)                                                      \
    X(hipGraphExecUpdateErrorUnsupportedFunctionChange, 7)

// The node types: our name, HIP's, and the report's. Range comparisons rely on this order.
#define HIPRT_KINDS(X)                                                                             \
    X(HIPRT_EMPTY, hipGraphNodeTypeEmpty, "empty")                                                 \
    X(HIPRT_KERNEL, hipGraphNodeTypeKernel, "kernel")                                              \
    X(HIPRT_COPY, hipGraphNodeTypeMemcpy, "memcpy")                                                \
    X(HIPRT_FILL, hipGraphNodeTypeMemset, "memset")                                                \
    X(HIPRT_HOST, hipGraphNodeTypeHost, "host")                                                    \
    X(HIPRT_CHILD, hipGraphNodeTypeGraph, "child-graph")                                           \
    X(HIPRT_RECORD, hipGraphNodeTypeEventRecord, "event-record")                                   \
    X(HIPRT_WAIT, hipGraphNodeTypeWaitEvent, "event-wait")                                         \
    X(HIPRT_ALLOCATE, hipGraphNodeTypeMemAlloc, "alloc")                                           \
    X(HIPRT_FREE, hipGraphNodeTypeMemFree, "free")

#define HIPRT_KIND_ENUMERATOR(kind, ...) kind,
enum hiprt_kind {
    HIPRT_KINDS(HIPRT_KIND_ENUMERATOR)
};

enum hiprt_memory {
    HIPRT_MEMORY_PAGEABLE, // any memory that the runtime does not track
    HIPRT_MEMORY_DEVICE,
    HIPRT_MEMORY_PINNED,
    HIPRT_MEMORY_MANAGED,
};

struct hiprt_size {
    uint32_t x, y, z;
};

// A kernel node's attributes. Only `cooperative` has an effect.
struct hiprt_attributes {
    int cooperative, priority;
    struct hiprt_access_policy {
        void *start;
        size_t size;
        float hit_ratio;
        int on_hit, on_miss;
    } policy;
};

struct hiprt_launch {
    const void *function;
    struct hiprt_size grid, block;
    size_t shared_bytes;
    void **arguments, **extra;
    struct hiprt_attributes attributes;
};

struct hiprt_extent {
    size_t width, height, depth;
};

// One side of a copy: an array, or pitched memory.
struct hiprt_place {
    void *array, *pointer;
    size_t pitch, width, height;
    size_t x, y, z;
};

// Widths are in elements if either side is an array, and otherwise in bytes.
struct hiprt_copy {
    struct hiprt_place to, from;
    struct hiprt_extent extent;
    int kind;
};

struct hiprt_fill {
    void *to;
    uint32_t value, element_bytes;
    size_t width, height, pitch; // the width is in elements
};

struct hiprt_host_call {
    void (*function)(void *data);
    void *data;
};

struct hiprt_reservation {
    size_t size;
    int device;
    void *pointer;
    const void *access_list; // the program's own, which is only handed back
    size_t access_count;
};

// The layout of hipMemLocation.
struct hiprt_location {
    int type, id;
};

struct hiprt_pointer {
    enum hiprt_memory memory;
    int device;
    unsigned flags;
};

#define HIPRT_DEVICE_NAME "kernkit CPU device"

struct hiprt_device {
    const char *gpu;
    size_t memory_bytes, shared_bytes;
    int major, minor, wave_size, unit_count, clock_khz, wall_clock_khz;
};

struct hiprt_function {
    size_t shared_bytes;
    int max_threads;
};

// An array's handle points to this many bytes that layouts.c may fill, because ROCm 5 exposes the
// fields of hipArray.
#define HIPRT_ARRAY_BYTES 128

// Each implements the HIP call that its name ends with. A null structure is passed on as null.
#pragma GCC visibility push(default)
void hiprt_set_version(int version);
int hiprt_fail(int error);
int hiprt_hipGetDeviceProperties(struct hiprt_device *description, int ordinal);
int hiprt_hipPointerGetAttributes(struct hiprt_pointer *description, const void *pointer);
int hiprt_hipFuncGetAttributes(struct hiprt_function *description, const void *function);
int hiprt_hipMalloc3D(void **pointer, size_t *pitch, struct hiprt_extent extent);
int hiprt_hipMalloc3DArray(void **array, int element_bits, struct hiprt_extent extent);
int hiprt_hipMemcpy3D(const struct hiprt_copy *copy);
int hiprt_hipMemcpy3DAsync(const struct hiprt_copy *copy, void *stream);
int hiprt_hipMemset3D(struct hiprt_place to, int value, struct hiprt_extent extent);
int hiprt_hipMemset3DAsync(struct hiprt_place to, int value, struct hiprt_extent extent,
                           void *stream);
int hiprt_hipMemPoolCreate(void **handle, int device, size_t max_bytes);
int hiprt_hipGraphKernelNodeSetAttribute(void *handle, const struct hiprt_attributes *attributes);
int hiprt_hipGraphInstantiateWithParams(void **exec, void *graph, unsigned long long flags,
                                        void *upload_stream, void **error_node);
int hiprt_hipGraphNodeGetType(void *handle, enum hiprt_kind *kind);

// Returns 1 unless the handle is a live array.
size_t hiprt_element_bytes(const void *array);

// `parameters` is the structure above that belongs to `kind`. `call` is the name of the HIP call.
int hiprt_add_node(const char *call, void *node_out, void *handle, const void *dependencies,
                   size_t count, enum hiprt_kind kind, void *parameters);
int hiprt_get_node(void *handle, enum hiprt_kind kind, void *parameters);
int hiprt_set_node(const char *call, void *handle, enum hiprt_kind kind, void *parameters);
int hiprt_set_exec_node(const char *call, void *exec, void *node, enum hiprt_kind kind,
                        void *parameters);
#pragma GCC visibility pop
