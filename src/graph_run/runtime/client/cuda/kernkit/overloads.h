// The C++ forms of the calls. Each is inlined, so that a finding names the line of its caller.
#pragma once
#pragma GCC system_header

#include <type_traits>

#define KERNKIT_OVERLOAD(name, parameters, ...)                                                    \
    static __forceinline__ cudaError_t name parameters                                             \
    {                                                                                              \
        return name(__VA_ARGS__);                                                                  \
    }
#define KERNKIT_TYPED(...) template <typename T> KERNKIT_OVERLOAD(__VA_ARGS__)

// clang-format off
// --- Typed pointers

KERNKIT_TYPED(cudaMalloc, (T **out, size_t size), (void **)out, size)
KERNKIT_TYPED(cudaMallocManaged, (T **out, size_t size, unsigned flags = cudaMemAttachGlobal),
              (void **)out, size, flags)
KERNKIT_TYPED(cudaMallocPitch, (T **out, size_t *pitch, size_t width, size_t height),
              (void **)out, pitch, width, height)
KERNKIT_TYPED(cudaMallocAsync, (T **out, size_t size, cudaStream_t stream),
              (void **)out, size, stream)
KERNKIT_TYPED(cudaMallocFromPoolAsync,
              (T **out, size_t size, cudaMemPool_t pool, cudaStream_t stream),
              (void **)out, size, pool, stream)
KERNKIT_TYPED(cudaHostAlloc, (T **out, size_t size, unsigned flags), (void **)out, size, flags)
KERNKIT_TYPED(cudaHostGetDevicePointer, (T **out, void *pointer, unsigned flags),
              (void **)out, pointer, flags)

// --- Kernels

KERNKIT_TYPED(cudaLaunchKernel,
              (T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
               cudaStream_t stream = 0),
              (const void *)kernel, grid, block, arguments, shared, stream)
KERNKIT_TYPED(cudaLaunchCooperativeKernel,
              (T *kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0,
               cudaStream_t stream = 0),
              (const void *)kernel, grid, block, arguments, shared, stream)
KERNKIT_TYPED(cudaFuncGetAttributes, (cudaFuncAttributes *out, T *kernel),
              out, (const void *)kernel)
KERNKIT_TYPED(cudaFuncSetAttribute, (T *kernel, cudaFuncAttribute attribute, int value),
              (const void *)kernel, attribute, value)
KERNKIT_TYPED(cudaFuncSetCacheConfig, (T *kernel, cudaFuncCache cache), (const void *)kernel, cache)
KERNKIT_TYPED(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
              (int *out, T kernel, int threads, size_t shared),
              out, (const void *)kernel, threads, shared)

// --- Device variables

KERNKIT_TYPED(cudaGetSymbolAddress, (void **out, const T &symbol), out, (const void *)&symbol)
KERNKIT_TYPED(cudaGetSymbolSize, (size_t *out, const T &symbol), out, (const void *)&symbol)
KERNKIT_TYPED(cudaMemcpyToSymbol,
              (const T &symbol, const void *from, size_t size, size_t offset = 0,
               cudaMemcpyKind kind = cudaMemcpyHostToDevice),
              (const void *)&symbol, from, size, offset, kind)
KERNKIT_TYPED(cudaMemcpyFromSymbol,
              (void *to, const T &symbol, size_t size, size_t offset = 0,
               cudaMemcpyKind kind = cudaMemcpyDeviceToHost),
              to, (const void *)&symbol, size, offset, kind)
KERNKIT_TYPED(cudaMemcpyToSymbolAsync,
              (const T &symbol, const void *from, size_t size, size_t offset = 0,
               cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0),
              (const void *)&symbol, from, size, offset, kind, stream)
KERNKIT_TYPED(cudaMemcpyFromSymbolAsync,
              (void *to, const T &symbol, size_t size, size_t offset = 0,
               cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0),
              to, (const void *)&symbol, size, offset, kind, stream)

// `head` and `head_names` are the parameters that say which node.
#define KERNKIT_LIST(...) __VA_ARGS__
#define KERNKIT_SYMBOL_COPIES(name, head, head_names)                                              \
    KERNKIT_TYPED(name##ToSymbol,                                                                  \
                  (KERNKIT_LIST head, const T &symbol, const void *from, size_t size,              \
                   size_t offset, cudaMemcpyKind kind),                                            \
                  KERNKIT_LIST head_names, (const void *)&symbol, from, size, offset, kind)        \
    KERNKIT_TYPED(name##FromSymbol,                                                                \
                  (KERNKIT_LIST head, void *to, const T &symbol, size_t size, size_t offset,       \
                   cudaMemcpyKind kind),                                                           \
                  KERNKIT_LIST head_names, to, (const void *)&symbol, size, offset, kind)
KERNKIT_SYMBOL_COPIES(cudaGraphAddMemcpyNode,
                      (cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                       size_t count),
                      (node, graph, after, count))
KERNKIT_SYMBOL_COPIES(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t node), (node))
KERNKIT_SYMBOL_COPIES(cudaGraphExecMemcpyNodeSetParams,
                      (cudaGraphExec_t exec, cudaGraphNode_t node), (exec, node))

// --- The forms of CUDA 12, which lack edge data and name a device by its number

static inline cudaMemLocation kernkit_location(int device)
{
    return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

KERNKIT_OVERLOAD(cudaMemAdvise, (const void *start, size_t size, cudaMemoryAdvise advice, int device),
                 start, size, advice, kernkit_location(device))
KERNKIT_OVERLOAD(cudaMemPrefetchAsync,
                 (const void *start, size_t size, int device, cudaStream_t stream = 0),
                 start, size, kernkit_location(device), 0, stream)
KERNKIT_OVERLOAD(cudaGraphGetEdges,
                 (cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count),
                 graph, from, to, nullptr, count)
KERNKIT_OVERLOAD(cudaGraphNodeGetDependencies,
                 (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
                 node, nodes, nullptr, count)
KERNKIT_OVERLOAD(cudaGraphNodeGetDependentNodes,
                 (cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count),
                 node, nodes, nullptr, count)
KERNKIT_OVERLOAD(cudaGraphAddDependencies,
                 (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                  size_t count),
                 graph, from, to, nullptr, count)
KERNKIT_OVERLOAD(cudaGraphRemoveDependencies,
                 (cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to,
                  size_t count),
                 graph, from, to, nullptr, count)
KERNKIT_OVERLOAD(cudaGraphAddNode,
                 (cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after,
                  size_t count, cudaGraphNodeParams *params),
                 node, graph, after, nullptr, count, params)

// As templates, these two lose to CUDA 13's form where an argument is NULL, which is a long.
template <typename = void>
KERNKIT_OVERLOAD(cudaStreamGetCaptureInfo,
                 (cudaStream_t stream, cudaStreamCaptureStatus *status, unsigned long long *id,
                  cudaGraph_t *graph, const cudaGraphNode_t **nodes, size_t *count),
                 stream, status, id, graph, nodes, nullptr, count)
template <typename T, typename = typename std::enable_if<std::is_integral<T>::value &&
                                                         !std::is_same<T, long>::value>::type>
KERNKIT_OVERLOAD(cudaStreamUpdateCaptureDependencies,
                 (cudaStream_t stream, cudaGraphNode_t *nodes, T count, unsigned flags = 0),
                 stream, nodes, nullptr, count, flags)
// clang-format on

#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo

// --- Other names and forms

cudaError_t cudaEventCreate(cudaEvent_t *, unsigned) __asm__("hipEventCreateWithFlags");
cudaError_t cudaGraphInstantiate(cudaGraphExec_t *, cudaGraph_t, cudaGraphNode_t *, char *,
                                 size_t) __asm__("hipGraphInstantiate");
cudaError_t
cudaGraphExecUpdate(cudaGraphExec_t, cudaGraph_t, cudaGraphNode_t *,
                    cudaGraphExecUpdateResult *) __asm__("hiprt_cudaGraphExecUpdate_v1");
cudaError_t kernkit_best_block(int *, int *, const void *, size_t,
                               int) __asm__("hipOccupancyMaxPotentialBlockSize");

template <typename T>
static __forceinline__ cudaError_t cudaMallocHost(T **out, size_t size, unsigned flags = 0)
{
    return flags ? cudaHostAlloc(out, size, flags) : cudaMallocHost((void **)out, size);
}

template <typename T>
static __forceinline__ cudaError_t cudaOccupancyMaxPotentialBlockSize(int *blocks, int *threads,
                                                                      T kernel, size_t shared = 0,
                                                                      int limit = 0)
{
    return kernkit_best_block(blocks, threads, (const void *)kernel, shared, limit);
}

template <typename T>
static __forceinline__ cudaError_t cudaMallocAsync(T **out, size_t size, cudaMemPool_t pool,
                                                   cudaStream_t stream)
{
    return cudaMallocFromPoolAsync(out, size, pool, stream);
}

template <typename T> struct kernkit_not_deduced {
    using type = T;
};

template <typename... Parameters>
static __forceinline__ cudaError_t
cudaLaunchKernelEx(const cudaLaunchConfig_t *launch, void (*kernel)(Parameters...),
                   typename kernkit_not_deduced<Parameters>::type... values)
{
    void *arguments[] = {(void *)&values..., nullptr};
    return cudaLaunchKernelExC(launch, (const void *)kernel, arguments);
}
