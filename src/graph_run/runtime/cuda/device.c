// CUDA's calls for errors, devices and streams.
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/cuda/cuda.h"

enum {
    RUNTIME_VERSION = 13000,
    GREATEST_PRIORITY = -1, // the least is 0
};

hipError_t hipStreamCreateWithPriority(hipStream_t *handle, unsigned flags, int priority);

EXPORT void hiprt_use_cuda(int has_per_thread_default_stream)
{
    API_CALL;
    if (is_cuda() && settings.has_per_thread_default != (bool)has_per_thread_default_stream)
        journal_refuse(NO_SITE, "only some of the program's files were compiled with "
                                "`--default-stream per-thread`; compile all of them with it");
    settings.is_cuda = true;
    settings.has_per_thread_default = has_per_thread_default_stream;
    module_require_one_vendor();
}

#define ERROR_CASE(name, value)                                                                    \
    case name:                                                                                     \
        return #name;

EXPORT const char *hiprt_cudaGetErrorName(cudaError_t error)
{
    switch (error) {
        KERNKIT_CUDA_ERRORS(ERROR_CASE)
    }
    return "unrecognized error code";
}

CUDA_CALL(RuntimeGetVersion)(int *version)
{
    API_CALL;
    REQUIRE_VALID(version);
    *version = RUNTIME_VERSION;
    return hipSuccess;
}

ALIAS(hiprt_cudaDriverGetVersion, hiprt_cudaRuntimeGetVersion);

// No profiler is ever attached.
CUDA_CALL(ProfilerStart)(void)
{
    return hipSuccess;
}

ALIAS(hiprt_cudaProfilerStop, hiprt_cudaProfilerStart);

// --- Devices

CUDA_CALL(GetDeviceProperties)(struct cudaDeviceProp *properties, int ordinal)
{
    API_CALL;
    struct hiprt_device device;
    REQUIRE_VALID(properties);
    TRY(hiprt_hipGetDeviceProperties(&device, ordinal));
    *properties = (struct cudaDeviceProp){
        .name = HIPRT_DEVICE_NAME,
        .totalGlobalMem = device.memory_bytes,
        .totalConstMem = 64 << 10,
        .memPitch = INT32_MAX,
        .textureAlignment = 256,
        .sharedMemPerBlock = CUDA_SHARED_BYTES,
        .sharedMemPerBlockOptin = device.shared_bytes,
        .sharedMemPerMultiprocessor = device.shared_bytes,
        .major = device.major,
        .minor = device.minor,
        .warpSize = 32,
        .multiProcessorCount = device.unit_count,
        .regsPerBlock = 65536,
        .regsPerMultiprocessor = 65536,
        .maxThreadsPerBlock = 1024,
        .maxThreadsDim = {1024, 1024, CUDA_MAX_BLOCK_DEPTH},
        .maxGridSize = {INT32_MAX, UINT16_MAX, UINT16_MAX},
        .maxThreadsPerMultiProcessor = 1024,
        .maxBlocksPerMultiProcessor = 1,
        .memoryBusWidth = 4096,
        .l2CacheSize = 8 << 20,
        .asyncEngineCount = 2,
        .pciBusID = ordinal + 1,
        .concurrentKernels = 1,
        .streamPrioritiesSupported = 1,
        .canMapHostMemory = 1,
        .hostRegisterSupported = 1,
        .canUseHostPointerForRegisteredMem = 1,
        .unifiedAddressing = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .memoryPoolsSupported = 1,
        .cooperativeLaunch = 1,
        .clockRate = device.clock_khz,
        .memoryClockRate = 1600000,
        .deviceOverlap = 1,
    };
    return hipSuccess;
}

#define ATTRIBUTE_CASE(name, number, field)                                                        \
    case number:                                                                                   \
        *value = (int)properties.field;                                                            \
        return hipSuccess;

CUDA_CALL(DeviceGetAttribute)(int *value, int attribute, int ordinal)
{
    API_CALL;
    struct cudaDeviceProp properties;
    REQUIRE_VALID(value);
    TRY(hiprt_cudaGetDeviceProperties(&properties, ordinal));
    switch (attribute) {
        KERNKIT_CUDA_ATTRIBUTES(ATTRIBUTE_CASE)
    default:
        return fail(hipErrorInvalidValue);
    }
}

// --- Streams

CUDA_CALL(StreamCreateWithPriority)(hipStream_t *stream, unsigned flags, int priority)
{
    API_CALL;
    return hipStreamCreateWithPriority(stream, flags, MIN(priority, 0));
}

CUDA_CALL(DeviceGetStreamPriorityRange)(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return hipSuccess;
}
