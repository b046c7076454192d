// Launching kernels on streams, and questions about kernels.
#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/graph/capture.h"

enum {
    MAX_CONFIGURATION_DEPTH = 16, // a launch's arguments may launch kernels themselves
};

static _Thread_local struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    hipStream_t stream;
    void *return_address; // the line with the chevrons
} configurations[MAX_CONFIGURATION_DEPTH];
static _Thread_local size_t configuration_count;
static _Thread_local void *chevrons;

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream);

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): clang calls these

EXPORT hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                             hipStream_t stream)
{
    REQUIRE(configuration_count < MAX_CONFIGURATION_DEPTH, hipErrorInvalidConfiguration);
    configurations[configuration_count++] =
        (struct configuration){grid, block, shared_bytes, stream, __builtin_return_address(0)};
    return hipSuccess;
}

EXPORT hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                            hipStream_t *stream)
{
    struct configuration top =
        configuration_count ? configurations[--configuration_count] : (struct configuration){0};
    *grid = top.grid;
    *block = top.block;
    *shared_bytes = top.shared_bytes;
    *stream = top.stream;
    chevrons = top.return_address;
    REQUIRE(chevrons, hipErrorMissingConfiguration);
    return hipSuccess;
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

EXPORT hipError_t hipLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                  size_t shared_bytes, hipStream_t stream)
{
    API_CALL;
    // The caller is a stub, whose line is the kernel's own.
    caller.return_address = chevrons ? chevrons : caller.return_address;
    chevrons = NULL;
    struct work *work;
    TRY(work_for_kernel(
        &(struct hiprt_launch){function, grid, block, shared_bytes, arguments, NULL}, &work));
    return capture_or_run(stream, work, NULL);
}

EXPORT hipError_t hipExtLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                     size_t shared_bytes, hipStream_t stream, hipEvent_t start,
                                     hipEvent_t stop, int flags)
{
    API_CALL;
    (void)flags;
    if (start)
        TRY(hipEventRecord(start, stream));
    TRY(hipLaunchKernel(function, grid, block, arguments, shared_bytes, stream));
    return stop ? hipEventRecord(stop, stream) : hipSuccess;
}

int hiprt_hipFuncGetAttributes(struct hiprt_function *description, const void *function)
{
    API_CALL;
    EXPECT(description);
    const struct symbol *symbol = module_kernel(function);
    REQUIRE(symbol, hipErrorInvalidDeviceFunction);
    *description =
        (struct hiprt_function){symbol->kernel->shared_bytes, (int)symbol->kernel->most_threads};
    return hipSuccess;
}

// These are hints, which AMD's GPUs ignore too.
EXPORT hipError_t hipFuncSetAttribute(const void *function)
{
    API_CALL;
    REQUIRE(module_kernel(function), hipErrorInvalidDeviceFunction);
    return hipSuccess;
}

ALIAS(hipFuncSetCacheConfig, hipFuncSetAttribute);
ALIAS(hipFuncSetSharedMemConfig, hipFuncSetAttribute);

// A unit is a worker here, and runs one block at a time.
EXPORT hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *count, const void *function,
                                                               int threads, size_t shared_bytes)
{
    API_CALL;
    struct hiprt_function found;
    EXPECT(count && threads > 0);
    TRY(hiprt_hipFuncGetAttributes(&found, function));
    *count = threads <= found.most_threads && shared_bytes <= module_shared_limit() &&
             found.shared_bytes + shared_bytes <= module_shared_limit();
    return hipSuccess;
}

ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      hipOccupancyMaxActiveBlocksPerMultiprocessor);

EXPORT hipError_t hipOccupancyMaxPotentialBlockSize(int *blocks, int *threads, const void *function,
                                                    size_t shared_bytes, int limit)
{
    API_CALL;
    struct hiprt_function found;
    EXPECT(blocks && threads && shared_bytes <= module_shared_limit());
    TRY(hiprt_hipFuncGetAttributes(&found, function));
    *threads = limit > 0 ? MIN(limit, found.most_threads) : found.most_threads;
    *blocks = module_device().unit_count;
    return hipSuccess;
}

EXPORT const char *hipKernelNameRefByPtr(const void *function)
{
    API_CALL;
    const struct symbol *symbol = module_kernel(function);
    return symbol ? symbol->kernel->name : NULL;
}
