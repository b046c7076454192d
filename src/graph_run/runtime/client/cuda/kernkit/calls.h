// The calls of CUDA's runtime API. Most take the same arguments as HIP's, and only get the symbol
// of that call (SAME). runtime/cuda/ has the rest (OWN).
#pragma once
#pragma GCC system_header

#include <kernkit/types.h>

#ifdef __cplusplus
#define KERNKIT_OR(value) = value
extern "C" {
#else
#define KERNKIT_OR(value)
#endif

#define KERNKIT_SAME(name, ...) cudaError_t cuda##name(__VA_ARGS__) __asm__("hip" #name)
#define KERNKIT_OWN(name, ...) cudaError_t cuda##name(__VA_ARGS__) __asm__("hiprt_cuda" #name)

// Each unit that includes this file makes the runtime follow CUDA's rules.
void hiprt_use_cuda(int has_per_thread_default_stream);

__attribute__((constructor(101))) static void kernkit_use_cuda(void)
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    hiprt_use_cuda(1);
#else
    hiprt_use_cuda(0);
#endif
}

#ifdef __CUDACC__
// clang turns <<<...>>> into these two.
cudaError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
cudaError_t hipLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t);
#endif

// --- Errors and devices

const char *cudaGetErrorName(cudaError_t) __asm__("hiprt_cudaGetErrorName");
const char *cudaGetErrorString(cudaError_t) __asm__("hipGetErrorString");
KERNKIT_SAME(GetLastError, void);
KERNKIT_SAME(PeekAtLastError, void);
KERNKIT_OWN(RuntimeGetVersion, int *);
KERNKIT_OWN(DriverGetVersion, int *);
KERNKIT_SAME(GetDeviceCount, int *);
KERNKIT_SAME(GetDevice, int *);
KERNKIT_SAME(SetDevice, int);
KERNKIT_OWN(GetDeviceProperties, struct cudaDeviceProp *, int);
KERNKIT_OWN(DeviceGetAttribute, int *, enum cudaDeviceAttr, int);
KERNKIT_SAME(DeviceGetPCIBusId, char *, int, int);
KERNKIT_SAME(SetDeviceFlags, unsigned);
KERNKIT_SAME(GetDeviceFlags, unsigned *);
KERNKIT_SAME(DeviceSetCacheConfig, enum cudaFuncCache);
KERNKIT_SAME(DeviceSetLimit, enum cudaLimit, size_t);
KERNKIT_SAME(DeviceGetLimit, size_t *, enum cudaLimit);
KERNKIT_SAME(DeviceSynchronize, void);
KERNKIT_SAME(DeviceReset, void);
KERNKIT_SAME(DeviceCanAccessPeer, int *, int, int);
KERNKIT_SAME(DeviceEnablePeerAccess, int, unsigned);
KERNKIT_SAME(DeviceDisablePeerAccess, int);
KERNKIT_OWN(ProfilerStart, void);
KERNKIT_OWN(ProfilerStop, void);

// --- Kernels

KERNKIT_SAME(LaunchKernel, const void *, dim3, dim3, void **, size_t, cudaStream_t);
KERNKIT_OWN(LaunchCooperativeKernel, const void *, dim3, dim3, void **, size_t, cudaStream_t);
KERNKIT_OWN(LaunchKernelExC, const cudaLaunchConfig_t *, const void *, void **);
KERNKIT_OWN(FuncGetAttributes, struct cudaFuncAttributes *, const void *);
KERNKIT_OWN(FuncSetAttribute, const void *, enum cudaFuncAttribute, int);
KERNKIT_SAME(FuncSetCacheConfig, const void *, enum cudaFuncCache);
KERNKIT_SAME(OccupancyMaxActiveBlocksPerMultiprocessor, int *, const void *, int, size_t);

// --- Memory

KERNKIT_SAME(Malloc, void **, size_t);
KERNKIT_SAME(MallocManaged, void **, size_t, unsigned KERNKIT_OR(cudaMemAttachGlobal));
KERNKIT_SAME(MallocPitch, void **, size_t *, size_t, size_t);
KERNKIT_OWN(Malloc3D, struct cudaPitchedPtr *, struct cudaExtent);
KERNKIT_OWN(Free, void *);
KERNKIT_SAME(MallocHost, void **, size_t);
KERNKIT_OWN(HostAlloc, void **, size_t, unsigned);
KERNKIT_OWN(FreeHost, void *);
KERNKIT_SAME(HostRegister, void *, size_t, unsigned);
KERNKIT_SAME(HostUnregister, void *);
KERNKIT_SAME(HostGetDevicePointer, void **, void *, unsigned);
KERNKIT_SAME(HostGetFlags, unsigned *, void *);
KERNKIT_OWN(PointerGetAttributes, struct cudaPointerAttributes *, const void *);
KERNKIT_SAME(MemGetInfo, size_t *, size_t *);
KERNKIT_SAME(GetSymbolAddress, void **, const void *);
KERNKIT_SAME(GetSymbolSize, size_t *, const void *);
KERNKIT_OWN(MemAdvise, const void *, size_t, enum cudaMemoryAdvise, struct cudaMemLocation);
KERNKIT_OWN(MemPrefetchAsync, const void *, size_t, struct cudaMemLocation, unsigned,
            cudaStream_t KERNKIT_OR(0));
KERNKIT_OWN(StreamAttachMemAsync, cudaStream_t, void *, size_t KERNKIT_OR(0),
            unsigned KERNKIT_OR(cudaMemAttachSingle));

KERNKIT_SAME(MallocAsync, void **, size_t, cudaStream_t);
KERNKIT_SAME(MallocFromPoolAsync, void **, size_t, cudaMemPool_t, cudaStream_t);
KERNKIT_SAME(FreeAsync, void *, cudaStream_t);
KERNKIT_SAME(DeviceGetDefaultMemPool, cudaMemPool_t *, int);
KERNKIT_SAME(DeviceGetMemPool, cudaMemPool_t *, int);
KERNKIT_SAME(MemPoolSetAttribute, cudaMemPool_t, enum cudaMemPoolAttr, void *);
KERNKIT_SAME(MemPoolGetAttribute, cudaMemPool_t, enum cudaMemPoolAttr, void *);
KERNKIT_SAME(MemPoolTrimTo, cudaMemPool_t, size_t);
KERNKIT_OWN(MemPoolCreate, cudaMemPool_t *, const struct cudaMemPoolProps *);
KERNKIT_SAME(MemPoolDestroy, cudaMemPool_t);
KERNKIT_SAME(DeviceSetMemPool, int, cudaMemPool_t);
KERNKIT_SAME(MemPoolSetAccess, cudaMemPool_t, const struct cudaMemAccessDesc *, size_t);
KERNKIT_SAME(MemPoolGetAccess, enum cudaMemAccessFlags *, cudaMemPool_t, struct cudaMemLocation *);
KERNKIT_SAME(DeviceGetGraphMemAttribute, int, enum cudaGraphMemAttributeType, void *);
KERNKIT_SAME(DeviceSetGraphMemAttribute, int, enum cudaGraphMemAttributeType, void *);
KERNKIT_SAME(DeviceGraphMemTrim, int);

// --- Copies and fills

KERNKIT_OWN(Memcpy, void *, const void *, size_t, enum cudaMemcpyKind);
KERNKIT_SAME(MemcpyAsync, void *, const void *, size_t, enum cudaMemcpyKind,
             cudaStream_t KERNKIT_OR(0));
KERNKIT_SAME(MemcpyPeer, void *, int, const void *, int, size_t);
KERNKIT_SAME(MemcpyPeerAsync, void *, int, const void *, int, size_t, cudaStream_t KERNKIT_OR(0));
KERNKIT_SAME(Memcpy2D, void *, size_t, const void *, size_t, size_t, size_t, enum cudaMemcpyKind);
KERNKIT_SAME(Memcpy2DAsync, void *, size_t, const void *, size_t, size_t, size_t,
             enum cudaMemcpyKind, cudaStream_t KERNKIT_OR(0));
KERNKIT_OWN(Memcpy3D, const struct cudaMemcpy3DParms *);
KERNKIT_OWN(Memcpy3DAsync, const struct cudaMemcpy3DParms *, cudaStream_t KERNKIT_OR(0));
KERNKIT_SAME(MemcpyToSymbol, const void *, const void *, size_t, size_t KERNKIT_OR(0),
             enum cudaMemcpyKind KERNKIT_OR(cudaMemcpyHostToDevice));
KERNKIT_SAME(MemcpyFromSymbol, void *, const void *, size_t, size_t KERNKIT_OR(0),
             enum cudaMemcpyKind KERNKIT_OR(cudaMemcpyDeviceToHost));
KERNKIT_SAME(MemcpyToSymbolAsync, const void *, const void *, size_t, size_t, enum cudaMemcpyKind,
             cudaStream_t KERNKIT_OR(0));
KERNKIT_SAME(MemcpyFromSymbolAsync, void *, const void *, size_t, size_t, enum cudaMemcpyKind,
             cudaStream_t KERNKIT_OR(0));
KERNKIT_OWN(Memset, void *, int, size_t);
KERNKIT_SAME(MemsetAsync, void *, int, size_t, cudaStream_t KERNKIT_OR(0));
KERNKIT_SAME(Memset2D, void *, size_t, int, size_t, size_t);
KERNKIT_SAME(Memset2DAsync, void *, size_t, int, size_t, size_t, cudaStream_t KERNKIT_OR(0));
KERNKIT_OWN(Memset3D, struct cudaPitchedPtr, int, struct cudaExtent);
KERNKIT_OWN(Memset3DAsync, struct cudaPitchedPtr, int, struct cudaExtent,
            cudaStream_t KERNKIT_OR(0));

// --- Streams and events

KERNKIT_SAME(StreamCreate, cudaStream_t *);
KERNKIT_SAME(StreamCreateWithFlags, cudaStream_t *, unsigned);
KERNKIT_OWN(StreamCreateWithPriority, cudaStream_t *, unsigned, int);
KERNKIT_OWN(DeviceGetStreamPriorityRange, int *, int *);
KERNKIT_SAME(StreamDestroy, cudaStream_t);
KERNKIT_SAME(StreamGetFlags, cudaStream_t, unsigned *);
KERNKIT_SAME(StreamGetPriority, cudaStream_t, int *);
KERNKIT_SAME(StreamGetDevice, cudaStream_t, int *);
KERNKIT_SAME(StreamSynchronize, cudaStream_t);
KERNKIT_SAME(StreamQuery, cudaStream_t);
KERNKIT_SAME(StreamWaitEvent, cudaStream_t, cudaEvent_t, unsigned KERNKIT_OR(0));
KERNKIT_SAME(StreamAddCallback, cudaStream_t, cudaStreamCallback_t, void *, unsigned);
KERNKIT_SAME(LaunchHostFunc, cudaStream_t, cudaHostFn_t, void *);
KERNKIT_SAME(EventCreate, cudaEvent_t *);
KERNKIT_SAME(EventCreateWithFlags, cudaEvent_t *, unsigned);
KERNKIT_SAME(EventDestroy, cudaEvent_t);
KERNKIT_SAME(EventRecord, cudaEvent_t, cudaStream_t KERNKIT_OR(0));
KERNKIT_SAME(EventRecordWithFlags, cudaEvent_t, cudaStream_t KERNKIT_OR(0), unsigned KERNKIT_OR(0));
KERNKIT_SAME(EventSynchronize, cudaEvent_t);
KERNKIT_SAME(EventQuery, cudaEvent_t);
KERNKIT_SAME(EventElapsedTime, float *, cudaEvent_t, cudaEvent_t);

// --- Capture

KERNKIT_SAME(StreamBeginCapture, cudaStream_t, enum cudaStreamCaptureMode);
KERNKIT_OWN(StreamBeginCaptureToGraph, cudaStream_t, cudaGraph_t, const cudaGraphNode_t *,
            const cudaGraphEdgeData *, size_t, enum cudaStreamCaptureMode);
KERNKIT_SAME(StreamEndCapture, cudaStream_t, cudaGraph_t *);
KERNKIT_SAME(StreamIsCapturing, cudaStream_t, enum cudaStreamCaptureStatus *);
KERNKIT_OWN(StreamGetCaptureInfo, cudaStream_t, enum cudaStreamCaptureStatus *,
            unsigned long long *KERNKIT_OR(0), cudaGraph_t *KERNKIT_OR(0),
            const cudaGraphNode_t **KERNKIT_OR(0), const cudaGraphEdgeData **KERNKIT_OR(0),
            size_t *KERNKIT_OR(0));
KERNKIT_OWN(StreamUpdateCaptureDependencies, cudaStream_t, cudaGraphNode_t *,
            const cudaGraphEdgeData *, size_t, unsigned KERNKIT_OR(0));
KERNKIT_SAME(ThreadExchangeStreamCaptureMode, enum cudaStreamCaptureMode *);

// --- Graphs

KERNKIT_SAME(GraphCreate, cudaGraph_t *, unsigned);
KERNKIT_SAME(GraphDestroy, cudaGraph_t);
KERNKIT_SAME(GraphClone, cudaGraph_t *, cudaGraph_t);
KERNKIT_SAME(GraphNodeFindInClone, cudaGraphNode_t *, cudaGraphNode_t, cudaGraph_t);
KERNKIT_SAME(GraphDebugDotPrint, cudaGraph_t, const char *, unsigned);
KERNKIT_SAME(GraphGetNodes, cudaGraph_t, cudaGraphNode_t *, size_t *);
KERNKIT_SAME(GraphGetRootNodes, cudaGraph_t, cudaGraphNode_t *, size_t *);
KERNKIT_OWN(GraphGetEdges, cudaGraph_t, cudaGraphNode_t *, cudaGraphNode_t *, cudaGraphEdgeData *,
            size_t *);
KERNKIT_OWN(GraphNodeGetDependencies, cudaGraphNode_t, cudaGraphNode_t *, cudaGraphEdgeData *,
            size_t *);
KERNKIT_OWN(GraphNodeGetDependentNodes, cudaGraphNode_t, cudaGraphNode_t *, cudaGraphEdgeData *,
            size_t *);
KERNKIT_OWN(GraphAddDependencies, cudaGraph_t, const cudaGraphNode_t *, const cudaGraphNode_t *,
            const cudaGraphEdgeData *, size_t);
KERNKIT_OWN(GraphRemoveDependencies, cudaGraph_t, const cudaGraphNode_t *, const cudaGraphNode_t *,
            const cudaGraphEdgeData *, size_t);
KERNKIT_OWN(GraphDestroyNode, cudaGraphNode_t);
KERNKIT_OWN(GraphNodeGetType, cudaGraphNode_t, enum cudaGraphNodeType *);
KERNKIT_SAME(UserObjectCreate, cudaUserObject_t *, void *, cudaHostFn_t, unsigned, unsigned);
KERNKIT_SAME(UserObjectRetain, cudaUserObject_t, unsigned KERNKIT_OR(1));
KERNKIT_SAME(UserObjectRelease, cudaUserObject_t, unsigned KERNKIT_OR(1));
KERNKIT_SAME(GraphRetainUserObject, cudaGraph_t, cudaUserObject_t, unsigned KERNKIT_OR(1),
             unsigned KERNKIT_OR(0));
KERNKIT_SAME(GraphReleaseUserObject, cudaGraph_t, cudaUserObject_t, unsigned KERNKIT_OR(1));

cudaError_t
cudaGraphInstantiate(cudaGraphExec_t *, cudaGraph_t,
                     unsigned long long KERNKIT_OR(0)) __asm__("hipGraphInstantiateWithFlags");
KERNKIT_SAME(GraphInstantiateWithFlags, cudaGraphExec_t *, cudaGraph_t,
             unsigned long long KERNKIT_OR(0));
KERNKIT_OWN(GraphInstantiateWithParams, cudaGraphExec_t *, cudaGraph_t,
            cudaGraphInstantiateParams *);
KERNKIT_SAME(GraphExecGetFlags, cudaGraphExec_t, unsigned long long *);
KERNKIT_SAME(GraphUpload, cudaGraphExec_t, cudaStream_t);
KERNKIT_SAME(GraphLaunch, cudaGraphExec_t, cudaStream_t);
KERNKIT_OWN(GraphExecUpdate, cudaGraphExec_t, cudaGraph_t, cudaGraphExecUpdateResultInfo *);
KERNKIT_SAME(GraphNodeSetEnabled, cudaGraphExec_t, cudaGraphNode_t, unsigned);
KERNKIT_SAME(GraphNodeGetEnabled, cudaGraphExec_t, cudaGraphNode_t, unsigned *);
KERNKIT_SAME(GraphExecDestroy, cudaGraphExec_t);

// --- Nodes

#define KERNKIT_NEW_NODE cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *, size_t

#define KERNKIT_NODE_CALLS(Type, Parameters)                                                       \
    KERNKIT_OWN(GraphAdd##Type##Node, KERNKIT_NEW_NODE, const struct Parameters *);                \
    KERNKIT_OWN(Graph##Type##NodeGetParams, cudaGraphNode_t, struct Parameters *);                 \
    KERNKIT_OWN(Graph##Type##NodeSetParams, cudaGraphNode_t, const struct Parameters *);           \
    KERNKIT_OWN(GraphExec##Type##NodeSetParams, cudaGraphExec_t, cudaGraphNode_t,                  \
                const struct Parameters *)
KERNKIT_NODE_CALLS(Kernel, cudaKernelNodeParams);
KERNKIT_NODE_CALLS(Memcpy, cudaMemcpy3DParms);
KERNKIT_NODE_CALLS(Memset, cudaMemsetParams);
KERNKIT_NODE_CALLS(Host, cudaHostNodeParams);

#define KERNKIT_COPY_CALLS(Form, ...)                                                              \
    KERNKIT_SAME(GraphAddMemcpyNode##Form, KERNKIT_NEW_NODE, __VA_ARGS__, enum cudaMemcpyKind);    \
    KERNKIT_SAME(GraphMemcpyNodeSetParams##Form, cudaGraphNode_t, __VA_ARGS__,                     \
                 enum cudaMemcpyKind);                                                             \
    KERNKIT_SAME(GraphExecMemcpyNodeSetParams##Form, cudaGraphExec_t, cudaGraphNode_t,             \
                 __VA_ARGS__, enum cudaMemcpyKind)
KERNKIT_COPY_CALLS(1D, void *, const void *, size_t);
KERNKIT_COPY_CALLS(ToSymbol, const void *, const void *, size_t, size_t);
KERNKIT_COPY_CALLS(FromSymbol, void *, const void *, size_t, size_t);

#define KERNKIT_EVENT_CALLS(Type)                                                                  \
    KERNKIT_SAME(GraphAdd##Type##Node, KERNKIT_NEW_NODE, cudaEvent_t);                             \
    KERNKIT_SAME(Graph##Type##NodeGetEvent, cudaGraphNode_t, cudaEvent_t *);                       \
    KERNKIT_SAME(Graph##Type##NodeSetEvent, cudaGraphNode_t, cudaEvent_t);                         \
    KERNKIT_SAME(GraphExec##Type##NodeSetEvent, cudaGraphExec_t, cudaGraphNode_t, cudaEvent_t)
KERNKIT_EVENT_CALLS(EventRecord);
KERNKIT_EVENT_CALLS(EventWait);

KERNKIT_OWN(GraphKernelNodeGetAttribute, cudaGraphNode_t, cudaLaunchAttributeID,
            cudaLaunchAttributeValue *);
KERNKIT_OWN(GraphKernelNodeSetAttribute, cudaGraphNode_t, cudaLaunchAttributeID,
            const cudaLaunchAttributeValue *);
KERNKIT_OWN(GraphKernelNodeCopyAttributes, cudaGraphNode_t to, cudaGraphNode_t from);
KERNKIT_SAME(GraphAddEmptyNode, KERNKIT_NEW_NODE);
KERNKIT_SAME(GraphAddChildGraphNode, KERNKIT_NEW_NODE, cudaGraph_t);
KERNKIT_SAME(GraphChildGraphNodeGetGraph, cudaGraphNode_t, cudaGraph_t *);
KERNKIT_SAME(GraphExecChildGraphNodeSetParams, cudaGraphExec_t, cudaGraphNode_t, cudaGraph_t);
KERNKIT_OWN(GraphAddMemAllocNode, KERNKIT_NEW_NODE, struct cudaMemAllocNodeParams *);
KERNKIT_OWN(GraphMemAllocNodeGetParams, cudaGraphNode_t, struct cudaMemAllocNodeParams *);
KERNKIT_SAME(GraphAddMemFreeNode, KERNKIT_NEW_NODE, void *);
KERNKIT_SAME(GraphMemFreeNodeGetParams, cudaGraphNode_t, void *);
KERNKIT_OWN(GraphAddNode, cudaGraphNode_t *, cudaGraph_t, const cudaGraphNode_t *,
            const cudaGraphEdgeData *, size_t, struct cudaGraphNodeParams *);
KERNKIT_OWN(GraphNodeSetParams, cudaGraphNode_t, struct cudaGraphNodeParams *);
KERNKIT_OWN(GraphExecNodeSetParams, cudaGraphExec_t, cudaGraphNode_t, struct cudaGraphNodeParams *);

#ifdef __cplusplus
}
#endif

KERNKIT_HOST_DEVICE struct cudaPos make_cudaPos(size_t x, size_t y, size_t z)
{
    struct cudaPos position = {x, y, z};
    return position;
}

KERNKIT_HOST_DEVICE struct cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth)
{
    struct cudaExtent extent = {width, height, depth};
    return extent;
}

KERNKIT_HOST_DEVICE struct cudaPitchedPtr make_cudaPitchedPtr(void *start, size_t pitch,
                                                              size_t width, size_t height)
{
    struct cudaPitchedPtr memory = {start, pitch, width, height};
    return memory;
}
