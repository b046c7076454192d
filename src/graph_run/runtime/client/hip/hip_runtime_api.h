// Includes HIP's own header, then declares the graph calls that its older versions lack.
#ifndef KERNKIT_HIP_RUNTIME_API_H
#define KERNKIT_HIP_RUNTIME_API_H
#pragma GCC system_header

#include_next <hip/hip_runtime_api.h>

#define KERNKIT_HIP_RELEASE (HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR)
#if KERNKIT_HIP_RELEASE < 502 || HIP_VERSION_MAJOR > 7
#error "kernkit does not know this version of HIP (see hip/hip_version.h); it needs 5.2 to 7"
#endif
#if defined(__clang__) && __clang_major__ < 15
#error "kernkit needs clang 15 or later"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// layouts.c defines this symbol for the HIP version that it was compiled with, so an object
// compiled with another version fails to link.
#define KERNKIT_JOIN_VERSION(major, minor) kernkit_was_given_the_headers_of_hip_##major##_##minor
#define KERNKIT_NAME_VERSION(major, minor) KERNKIT_JOIN_VERSION(major, minor)
#define KERNKIT_LAYOUTS KERNKIT_NAME_VERSION(HIP_VERSION_MAJOR, HIP_VERSION_MINOR)
#ifndef __HIP_DEVICE_COMPILE__
extern int KERNKIT_LAYOUTS;
__attribute__((used)) static int *kernkit_layouts = &KERNKIT_LAYOUTS;
#endif

#if KERNKIT_HIP_RELEASE < 503
typedef struct hipUserObject *hipUserObject_t;

typedef enum hipUserObjectFlags {
    hipUserObjectNoDestructorSync = 1
} hipUserObjectFlags;

typedef enum hipUserObjectRetainFlags {
    hipGraphUserObjectMove = 1
} hipUserObjectRetainFlags;

typedef enum hipGraphMemAttributeType {
    hipGraphMemAttrUsedMemCurrent,
    hipGraphMemAttrUsedMemHigh,
    hipGraphMemAttrReservedMemCurrent,
    hipGraphMemAttrReservedMemHigh
} hipGraphMemAttributeType;

hipError_t hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType type, void *value);
hipError_t hipDeviceSetGraphMemAttribute(int device, hipGraphMemAttributeType type, void *value);
hipError_t hipGraphUpload(hipGraphExec_t exec, hipStream_t stream);
hipError_t hipDeviceGraphMemTrim(int device);
hipError_t hipUserObjectCreate(hipUserObject_t *object, void *data, hipHostFn_t destroy,
                               unsigned count, unsigned flags);
hipError_t hipUserObjectRetain(hipUserObject_t object, unsigned count __dparm(1));
hipError_t hipUserObjectRelease(hipUserObject_t object, unsigned count __dparm(1));
hipError_t hipGraphRetainUserObject(hipGraph_t graph, hipUserObject_t object,
                                    unsigned count __dparm(1), unsigned flags __dparm(0));
hipError_t hipGraphReleaseUserObject(hipGraph_t graph, hipUserObject_t object,
                                     unsigned count __dparm(1));
#endif

#if KERNKIT_HIP_RELEASE < 505
#define hipGraphNodeTypeMemAlloc ((hipGraphNodeType)(hipGraphNodeTypeCount + 1))
#define hipGraphNodeTypeMemFree ((hipGraphNodeType)(hipGraphNodeTypeCount + 2))

typedef struct hipMemAllocNodeParams {
    hipMemPoolProps poolProps;
    const hipMemAccessDesc *accessDescs;
    size_t accessDescCount;
    size_t bytesize;
    void *dptr;
} hipMemAllocNodeParams;

typedef enum hipGraphDebugDotFlags {
    hipGraphDebugDotFlagsVerbose = 1 << 0,
    hipGraphDebugDotFlagsKernelNodeParams = 1 << 2,
    hipGraphDebugDotFlagsMemcpyNodeParams = 1 << 3,
    hipGraphDebugDotFlagsMemsetNodeParams = 1 << 4,
    hipGraphDebugDotFlagsHostNodeParams = 1 << 5,
    hipGraphDebugDotFlagsEventNodeParams = 1 << 6,
    hipGraphDebugDotFlagsKernelNodeAttributes = 1 << 9,
    hipGraphDebugDotFlagsHandles = 1 << 10
} hipGraphDebugDotFlags;

hipError_t hipGraphAddMemAllocNode(hipGraphNode_t *node, hipGraph_t graph,
                                   const hipGraphNode_t *dependencies, size_t count,
                                   hipMemAllocNodeParams *parameters);
hipError_t hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams *parameters);
hipError_t hipGraphAddMemFreeNode(hipGraphNode_t *node, hipGraph_t graph,
                                  const hipGraphNode_t *dependencies, size_t count, void *pointer);
hipError_t hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void *pointer_out);
hipError_t hipGraphKernelNodeCopyAttributes(hipGraphNode_t from, hipGraphNode_t to);
hipError_t hipGraphDebugDotPrint(hipGraph_t graph, const char *path, unsigned flags);
hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned is_enabled);
hipError_t hipGraphNodeGetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned *is_enabled);
#endif

#if KERNKIT_HIP_RELEASE < 601
typedef struct hipGraphNodeParams {
    hipGraphNodeType type;
    union {
        hipKernelNodeParams kernel;
        struct {
            int flags;
            hipMemcpy3DParms copyParams;
        } memcpy;
        hipMemsetParams memset;
        hipHostNodeParams host;
        struct {
            hipGraph_t graph;
        } graph;
        struct {
            hipEvent_t event;
        } eventWait, eventRecord;
        hipMemAllocNodeParams alloc;
        struct {
            void *dptr;
        } free;
    };
} hipGraphNodeParams;
#endif

#if KERNKIT_HIP_RELEASE < 602
struct hipGraphEdgeData;

typedef enum hipGraphInstantiateResult {
    hipGraphInstantiateSuccess,
    hipGraphInstantiateError
} hipGraphInstantiateResult;

typedef struct hipGraphInstantiateParams {
    hipGraphNode_t errNode_out;
    unsigned long long flags;
    hipGraphInstantiateResult result_out;
    hipStream_t uploadStream;
} hipGraphInstantiateParams;

hipError_t hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                        const hipGraphNode_t *dependencies,
                                        const struct hipGraphEdgeData *edges, size_t count,
                                        hipStreamCaptureMode mode);
hipError_t hipGraphInstantiateWithParams(hipGraphExec_t *exec, hipGraph_t graph,
                                         hipGraphInstantiateParams *parameters);
hipError_t hipGraphAddNode(hipGraphNode_t *node, hipGraph_t graph,
                           const hipGraphNode_t *dependencies, size_t count,
                           hipGraphNodeParams *parameters);
#endif

#if KERNKIT_HIP_RELEASE < 603
hipError_t hipGraphNodeSetParams(hipGraphNode_t node, hipGraphNodeParams *parameters);
hipError_t hipGraphExecNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                     hipGraphNodeParams *parameters);
hipError_t hipDrvGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph,
                                    const hipGraphNode_t *dependencies, size_t count,
                                    const HIP_MEMCPY3D *copy, hipCtx_t context);
hipError_t hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t node, HIP_MEMCPY3D *copy);
hipError_t hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t node, const HIP_MEMCPY3D *copy);
#endif

#ifdef __cplusplus
}
#endif
#endif
