// API calls that launch kernels on streams, and queries about kernels.
#include "graph_run/runtime/core/journal.h"
#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/graph/capture.h"

enum {
    MAX_CONFIGURATION_DEPTH = 16, // a launch's arguments may launch kernels themselves
};

static _Thread_local struct launch_configuration {
    dim3 grid, block;
    size_t shared_bytes;
    hipStream_t stream;
    void *return_address; // of the <<<...>>> expression
} configurations[MAX_CONFIGURATION_DEPTH];
static _Thread_local size_t configuration_count;
static _Thread_local void *launch_address;

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream);

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): clang calls these

EXPORT hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                             hipStream_t stream)
{
    REQUIRE(configuration_count < MAX_CONFIGURATION_DEPTH, hipErrorInvalidConfiguration);
    configurations[configuration_count++] = (struct launch_configuration){
        grid, block, shared_bytes, stream, __builtin_return_address(0)};
    return hipSuccess;
}

EXPORT hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                            hipStream_t *stream)
{
    struct launch_configuration top = {0};
    if (configuration_count)
        top = configurations[--configuration_count];
    *grid = top.grid;
    *block = top.block;
    *shared_bytes = top.shared_bytes;
    *stream = top.stream;
    launch_address = top.return_address;
    REQUIRE(launch_address, hipErrorMissingConfiguration);
    return hipSuccess;
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

EXPORT hipError_t hipLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments,
                                  size_t shared_bytes, hipStream_t stream)
{
    API_CALL;
    // The direct caller is clang's stub, which has the kernel's own line. Use the launch's line.
    if (launch_address)
        caller.return_address = launch_address;
    launch_address = NULL;
    struct work *work;
    struct hiprt_launch launch = {function, grid, block, shared_bytes, arguments, NULL, {0}};
    TRY(work_for_kernel(&launch, &work));
    return capture_or_run(stream, work, NULL);
}

EXPORT hipError_t hipLaunchCooperativeKernel(const void *function, dim3 grid, dim3 block,
                                             void **arguments, unsigned shared_bytes,
                                             hipStream_t stream)
{
    API_CALL;
    struct work *work;
    struct hiprt_launch launch = {function,          grid, block, shared_bytes, arguments, NULL,
                                  {.cooperative = 1}};
    REQUIRE(shared_bytes <= module_shared_limit(), hipErrorCooperativeLaunchTooLarge);
    TRY(work_for_kernel(&launch, &work));
    work->site = site_of_call(true); // the direct caller is a template in HIP's headers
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
    if (stop)
        TRY(hipEventRecord(stop, stream));
    return hipSuccess;
}

// It is declared in hip_ext.h, whose calls get no stubs. Before ROCm 6 it has C++ linkage.
EXPORT void hipExtModuleLaunchKernel(void)
{
    hiprt_refuse_call(__func__, __builtin_return_address(0));
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): a mangled name
ALIAS(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
    hipExtModuleLaunchKernel);

int hiprt_hipFuncGetAttributes(struct hiprt_function *description, const void *function)
{
    API_CALL;
    REQUIRE_VALID(description);
    const struct device_symbol *symbol = module_kernel(function);
    REQUIRE(symbol, hipErrorInvalidDeviceFunction);
    *description =
        (struct hiprt_function){symbol->kernel->shared_bytes, (int)symbol->kernel->max_threads};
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

// A compute unit is a worker here, and runs one block at a time.
EXPORT hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *count, const void *function,
                                                               int threads, size_t shared_bytes)
{
    API_CALL;
    struct hiprt_function found;
    REQUIRE_VALID(count && threads > 0);
    TRY(hiprt_hipFuncGetAttributes(&found, function));
    size_t limit = module_shared_limit();
    bool fits = threads <= found.max_threads && shared_bytes <= limit &&
                found.shared_bytes + shared_bytes <= limit;
    *count = fits ? 1 : 0;
    return hipSuccess;
}

ALIAS(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
      hipOccupancyMaxActiveBlocksPerMultiprocessor);

EXPORT hipError_t hipOccupancyMaxPotentialBlockSize(int *blocks, int *threads, const void *function,
                                                    size_t shared_bytes, int limit)
{
    API_CALL;
    struct hiprt_function found;
    REQUIRE_VALID(blocks && threads && shared_bytes <= module_shared_limit());
    TRY(hiprt_hipFuncGetAttributes(&found, function));
    *threads = found.max_threads;
    if (limit > 0 && limit < *threads)
        *threads = limit;
    *blocks = module_device().unit_count;
    return hipSuccess;
}

EXPORT const char *hipKernelNameRefByPtr(const void *function)
{
    API_CALL;
    const struct device_symbol *symbol = module_kernel(function);
    return symbol ? symbol->kernel->name : NULL;
}
