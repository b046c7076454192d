// The API calls whose structures or constants differ between HIP versions. kernkit compiles this
// file against the user's own headers and links it into each program, so renames in those headers,
// such as hipGetDevicePropertiesR0600, apply automatically. It keeps no state.
#include <hip/hip_runtime_api.h>
#include <string.h>

#include "neutral.h"

#define CALL __attribute__((weak)) hipError_t

#define SAME_ERROR(name, value, text) SAME(name, value)
#define SAME(name, value)                                                                          \
    _Static_assert(name == value, "kernkit expects a different value of " #name);
HIPRT_ERRORS(SAME_ERROR)
HIPRT_CONSTANTS(SAME)
_Static_assert(sizeof(dim3) == sizeof(struct hiprt_size),
               "kernkit expects a different size of dim3");

__attribute__((weak)) int KERNKIT_LAYOUTS;

__attribute__((constructor(101))) static void register_version(void)
{
    hiprt_set_version(HIP_VERSION);
}

// A pointer to a converted copy, or null for null.
#define IN(type, convert, params) ((params) ? (struct type[]){convert(params)} : NULL)

// --- Device and kernel attributes

static hipDeviceProp_t properties_of(const struct hiprt_device *device, int ordinal)
{
    hipDeviceProp_t props = {
        .name = HIPRT_DEVICE_NAME,
        .totalGlobalMem = device->memory_bytes,
        .sharedMemPerBlock = device->shared_bytes,
        .maxSharedMemoryPerMultiProcessor = device->shared_bytes,
        .regsPerBlock = 65536,
        .warpSize = device->wave_size,
        .maxThreadsPerBlock = 1024,
        .maxThreadsDim = {1024, 1024, 1024},
        .maxGridSize = {INT32_MAX, INT32_MAX, INT32_MAX},
        .clockRate = device->clock_khz,
        .clockInstructionRate = device->clock_khz,
        .memoryClockRate = 1600000,
        .memoryBusWidth = 4096,
        .totalConstMem = INT32_MAX,
        .major = device->major,
        .minor = device->minor,
        .multiProcessorCount = device->unit_count,
        .l2CacheSize = 8 << 20,
        .maxThreadsPerMultiProcessor = 2048,
        .arch = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, .hasThreadFenceSystem = 1, .has3dGrid = 1},
        .concurrentKernels = 1,
        .cooperativeLaunch = 1,
        .pciBusID = ordinal + 1,
        .canMapHostMemory = 1,
        .memPitch = INT32_MAX,
        .textureAlignment = 256,
        .texturePitchAlignment = 256,
        .isLargeBar = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
    };
#if HIP_VERSION_MAJOR >= 6
    props.sharedMemPerMultiprocessor = props.sharedMemPerBlockOptin = device->shared_bytes;
    props.regsPerMultiprocessor = props.regsPerBlock;
    props.unifiedAddressing = props.hostRegisterSupported = props.memoryPoolsSupported = 1;
#endif
    strncpy(props.gcnArchName, device->gpu, sizeof props.gcnArchName - 1);
    return props;
}

CALL hipGetDeviceProperties(hipDeviceProp_t *properties, int ordinal)
{
    struct hiprt_device device;
    hipError_t error = hiprt_hipGetDeviceProperties(properties ? &device : NULL, ordinal);
    if (!error)
        *properties = properties_of(&device, ordinal);
    return error;
}

#define ATTRIBUTES(X)                                                                              \
    X(MaxThreadsPerBlock, props.maxThreadsPerBlock)                                                \
    X(MaxBlockDimX, props.maxThreadsDim[0])                                                        \
    X(MaxBlockDimY, props.maxThreadsDim[1])                                                        \
    X(MaxBlockDimZ, props.maxThreadsDim[2])                                                        \
    X(MaxGridDimX, props.maxGridSize[0])                                                           \
    X(MaxGridDimY, props.maxGridSize[1])                                                           \
    X(MaxGridDimZ, props.maxGridSize[2])                                                           \
    X(MaxSharedMemoryPerBlock, props.sharedMemPerBlock)                                            \
    X(SharedMemPerBlockOptin, props.sharedMemPerBlock)                                             \
    X(SharedMemPerMultiprocessor, props.sharedMemPerBlock)                                         \
    X(MaxSharedMemoryPerMultiprocessor, props.sharedMemPerBlock)                                   \
    X(TotalConstantMemory, props.totalConstMem)                                                    \
    X(WarpSize, props.warpSize)                                                                    \
    X(MaxRegistersPerBlock, props.regsPerBlock)                                                    \
    X(MaxRegistersPerMultiprocessor, props.regsPerBlock)                                           \
    X(ClockRate, props.clockRate)                                                                  \
    X(ClockInstructionRate, props.clockRate)                                                       \
    X(MemoryClockRate, props.memoryClockRate)                                                      \
    X(MemoryBusWidth, props.memoryBusWidth)                                                        \
    X(MultiprocessorCount, props.multiProcessorCount)                                              \
    X(PhysicalMultiProcessorCount, props.multiProcessorCount)                                      \
    X(ComputeMode, props.computeMode)                                                              \
    X(L2CacheSize, props.l2CacheSize)                                                              \
    X(MaxThreadsPerMultiProcessor, props.maxThreadsPerMultiProcessor)                              \
    X(ComputeCapabilityMajor, props.major)                                                         \
    X(ComputeCapabilityMinor, props.minor)                                                         \
    X(ConcurrentKernels, props.concurrentKernels)                                                  \
    X(PciBusId, props.pciBusID)                                                                    \
    X(PciDeviceId, props.pciDeviceID)                                                              \
    X(IsMultiGpuBoard, props.isMultiGpuBoard)                                                      \
    X(Integrated, props.integrated)                                                                \
    X(CooperativeLaunch, props.cooperativeLaunch)                                                  \
    X(CooperativeMultiDeviceLaunch, props.cooperativeMultiDeviceLaunch)                            \
    X(MaxPitch, props.memPitch)                                                                    \
    X(TextureAlignment, props.textureAlignment)                                                    \
    X(TexturePitchAlignment, props.texturePitchAlignment)                                          \
    X(KernelExecTimeout, props.kernelExecTimeoutEnabled)                                           \
    X(CanMapHostMemory, props.canMapHostMemory)                                                    \
    X(EccEnabled, props.ECCEnabled)                                                                \
    X(IsLargeBar, props.isLargeBar)                                                                \
    X(AsicRevision, props.asicRevision)                                                            \
    X(ManagedMemory, props.managedMemory)                                                          \
    X(ConcurrentManagedAccess, props.concurrentManagedAccess)                                      \
    X(DirectManagedMemAccessFromHost, props.directManagedMemAccessFromHost)                        \
    X(PageableMemoryAccess, props.pageableMemoryAccess)                                            \
    X(AccessPolicyMaxWindowSize, 0)                                                                \
    X(UnifiedAddressing, 1)                                                                        \
    X(MemoryPoolsSupported, 1)                                                                     \
    X(CanUseStreamWaitValue, 0)                                                                    \
    X(ImageSupport, 0)

#define ATTRIBUTE_CASE(name, result)                                                               \
    case hipDeviceAttribute##name:                                                                 \
        *value = (int)(result);                                                                    \
        return hipSuccess;

CALL hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int ordinal)
{
    struct hiprt_device device;
    hipError_t error = hiprt_hipGetDeviceProperties(value ? &device : NULL, ordinal);
    if (error)
        return error;
    hipDeviceProp_t props = properties_of(&device, ordinal);
    switch (attribute) {
        ATTRIBUTES(ATTRIBUTE_CASE)
#if KERNKIT_HIP_RELEASE >= 507
        ATTRIBUTE_CASE(WallClockRate, device.wall_clock_khz)
#endif
    default:
        return hiprt_fail(hipErrorInvalidValue);
    }
}

CALL hipFuncGetAttributes(struct hipFuncAttributes *attributes, const void *function)
{
    struct hiprt_function found;
    struct hiprt_device device;
    hiprt_hipGetDeviceProperties(&device, 0);
    hipError_t error = hiprt_hipFuncGetAttributes(attributes ? &found : NULL, function);
    if (!error)
        *attributes = (struct hipFuncAttributes){
            .sharedSizeBytes = found.shared_bytes,
            .maxDynamicSharedSizeBytes = (int)(device.shared_bytes - found.shared_bytes),
            .maxThreadsPerBlock = found.max_threads,
            .binaryVersion = device.major * 10 + device.minor,
        };
    return error;
}

// --- Pointers, arrays and 3D copies

static struct hiprt_extent extent_in(hipExtent extent)
{
    return (struct hiprt_extent){extent.width, extent.height, extent.depth};
}

static struct hiprt_place place_in(hipArray_t array, hipPitchedPtr memory, hipPos at)
{
    return (struct hiprt_place){array,        memory.ptr, memory.pitch, memory.xsize,
                                memory.ysize, at.x,       at.y,         at.z};
}

static struct hiprt_copy copy_in(const hipMemcpy3DParms *copy)
{
    return (struct hiprt_copy){place_in(copy->dstArray, copy->dstPtr, copy->dstPos),
                               place_in(copy->srcArray, copy->srcPtr, copy->srcPos),
                               extent_in(copy->extent), (int)copy->kind};
}

static hipPitchedPtr pitched_out(const struct hiprt_place *place)
{
    return (hipPitchedPtr){.ptr = place->pointer,
                           .pitch = place->pitch,
                           .xsize = place->width,
                           .ysize = place->height};
}

static hipMemcpy3DParms copy_out(const struct hiprt_copy *copy)
{
    return (hipMemcpy3DParms){
        .srcArray = copy->from.array,
        .srcPos = {copy->from.x, copy->from.y, copy->from.z},
        .srcPtr = pitched_out(&copy->from),
        .dstArray = copy->to.array,
        .dstPos = {copy->to.x, copy->to.y, copy->to.z},
        .dstPtr = pitched_out(&copy->to),
        .extent = {copy->extent.width, copy->extent.height, copy->extent.depth},
        .kind = (hipMemcpyKind)copy->kind,
    };
}

CALL hipMemcpy3D(const hipMemcpy3DParms *copy)
{
    return hiprt_hipMemcpy3D(IN(hiprt_copy, copy_in, copy));
}

CALL hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream)
{
    return hiprt_hipMemcpy3DAsync(IN(hiprt_copy, copy_in, copy), stream);
}

CALL hipMemset3D(hipPitchedPtr to, int value, hipExtent extent)
{
    return hiprt_hipMemset3D(place_in(NULL, to, (hipPos){0}), value, extent_in(extent));
}

CALL hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream)
{
    return hiprt_hipMemset3DAsync(place_in(NULL, to, (hipPos){0}), value, extent_in(extent),
                                  stream);
}

CALL hipMalloc3D(hipPitchedPtr *memory, hipExtent extent)
{
    if (!memory)
        return hiprt_fail(hipErrorInvalidValue);
    *memory = (hipPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return hiprt_hipMalloc3D(&memory->ptr, &memory->pitch, extent_in(extent));
}

__attribute__((weak)) hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w,
                                                                hipChannelFormatKind kind)
{
    return (hipChannelFormatDesc){.x = x, .y = y, .z = z, .w = w, .f = kind};
}

CALL hipMalloc3DArray(hipArray_t *array, const hipChannelFormatDesc *format, hipExtent extent,
                      unsigned flags)
{
    (void)flags;
    int bits = 0;
    if (format)
        bits = format->x + format->y + format->z + format->w;
    hipError_t error = hiprt_hipMalloc3DArray((void **)array, bits, extent_in(extent));
#if KERNKIT_HIP_RELEASE < 507
    _Static_assert(sizeof **array <= HIPRT_ARRAY_BYTES, "kernkit expects a smaller hipArray");
    if (!error)
        **array = (hipArray){.desc = *format,
                             .width = (unsigned)extent.width,
                             .height = (unsigned)extent.height,
                             .depth = (unsigned)extent.depth};
#endif
    return error;
}

CALL hipMallocArray(hipArray_t *array, const hipChannelFormatDesc *format, size_t width,
                    size_t height, unsigned flags)
{
    return hipMalloc3DArray(array, format, (hipExtent){width, height, 0}, flags);
}

CALL hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    struct hiprt_pointer found;
    hipError_t error = hiprt_hipPointerGetAttributes(attributes ? &found : NULL, pointer);
    if (error)
        return error;
    *attributes = (hipPointerAttribute_t){
        .device = found.device,
        .devicePointer = found.memory == HIPRT_MEMORY_PAGEABLE ? NULL : (void *)pointer,
        .hostPointer = found.memory == HIPRT_MEMORY_DEVICE ? NULL : (void *)pointer,
        .isManaged = found.memory == HIPRT_MEMORY_MANAGED,
        .allocationFlags = found.flags,
    };
#if HIP_VERSION_MAJOR >= 6
    attributes->type = (hipMemoryType[]){hipMemoryTypeUnregistered, hipMemoryTypeDevice,
                                         hipMemoryTypeHost, hipMemoryTypeManaged}[found.memory];
    return hipSuccess;
#else
    attributes->memoryType =
        found.memory == HIPRT_MEMORY_DEVICE ? hipMemoryTypeDevice : hipMemoryTypeHost;
    if (found.memory == HIPRT_MEMORY_PAGEABLE)
        return hiprt_fail(hipErrorInvalidValue);
    return hipSuccess;
#endif
}

_Static_assert(sizeof(hipMemAccessDesc) == sizeof(struct hiprt_location) + sizeof(unsigned),
               "kernkit expects a different size of hipMemAccessDesc");

static int is_device_pool(const hipMemPoolProps *props)
{
    return props->allocType == hipMemAllocationTypePinned &&
           props->location.type == hipMemLocationTypeDevice;
}

CALL hipMemPoolCreate(hipMemPool_t *pool, const hipMemPoolProps *props)
{
    if (!props || !is_device_pool(props))
        return hiprt_fail(hipErrorInvalidValue);
    size_t max_bytes = 0;
#if KERNKIT_HIP_RELEASE >= 602
    max_bytes = props->maxSize;
#endif
    return hiprt_hipMemPoolCreate((void **)pool, props->location.id, max_bytes);
}

// --- Node types and parameters

static struct hiprt_launch launch_in(const hipKernelNodeParams *launch)
{
    dim3 grid = launch->gridDim, block = launch->blockDim;
    return (struct hiprt_launch){
        launch->func,           {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
        launch->sharedMemBytes, launch->kernelParams,     launch->extra};
}

static hipKernelNodeParams launch_out(const struct hiprt_launch *launch)
{
    return (hipKernelNodeParams){
        .func = (void *)launch->function,
        .gridDim = {launch->grid.x, launch->grid.y, launch->grid.z},
        .blockDim = {launch->block.x, launch->block.y, launch->block.z},
        .sharedMemBytes = (unsigned)launch->shared_bytes,
        .kernelParams = launch->arguments,
    };
}

static struct hiprt_fill fill_in(const hipMemsetParams *fill)
{
    return (struct hiprt_fill){fill->dst,   fill->value,  fill->elementSize,
                               fill->width, fill->height, fill->pitch};
}

static hipMemsetParams fill_out(const struct hiprt_fill *fill)
{
    return (hipMemsetParams){.dst = fill->to,
                             .value = fill->value,
                             .elementSize = fill->element_bytes,
                             .width = fill->width,
                             .height = fill->height,
                             .pitch = fill->pitch};
}

static struct hiprt_host_call host_call_in(const hipHostNodeParams *call)
{
    return (struct hiprt_host_call){call->fn, call->userData};
}

static hipHostNodeParams host_call_out(const struct hiprt_host_call *call)
{
    return (hipHostNodeParams){.fn = call->function, .userData = call->data};
}

// The four calls that each of these node types has. HIP declares the memcpy exec setter without
// `const`.
#define NODE_CALLS(Name, kind, Parameters, ExecParameters, form)                                   \
    CALL hipGraphAdd##Name##Node(hipGraphNode_t *node, hipGraph_t graph,                           \
                                 const hipGraphNode_t *dependencies, size_t count,                 \
                                 const Parameters *params)                                         \
    {                                                                                              \
        return hiprt_add_node(__func__, node, graph, dependencies, count, kind,                    \
                              IN(hiprt_##form, form##_in, params));                                \
    }                                                                                              \
    CALL hipGraph##Name##NodeGetParams(hipGraphNode_t node, Parameters *result)                    \
    {                                                                                              \
        struct hiprt_##form found;                                                                 \
        hipError_t error = hiprt_get_node(node, kind, result ? &found : NULL);                     \
        if (!error)                                                                                \
            *result = form##_out(&found);                                                          \
        return error;                                                                              \
    }                                                                                              \
    CALL hipGraph##Name##NodeSetParams(hipGraphNode_t node, const Parameters *params)              \
    {                                                                                              \
        return hiprt_set_node(__func__, node, kind, IN(hiprt_##form, form##_in, params));          \
    }                                                                                              \
    CALL hipGraphExec##Name##NodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,               \
                                           ExecParameters *params)                                 \
    {                                                                                              \
        return hiprt_set_exec_node(__func__, exec, node, kind,                                     \
                                   IN(hiprt_##form, form##_in, params));                           \
    }

NODE_CALLS(Kernel, HIPRT_KERNEL, hipKernelNodeParams, const hipKernelNodeParams, launch)
NODE_CALLS(Memcpy, HIPRT_COPY, hipMemcpy3DParms, hipMemcpy3DParms, copy)
NODE_CALLS(Memset, HIPRT_FILL, hipMemsetParams, const hipMemsetParams, fill)
NODE_CALLS(Host, HIPRT_HOST, hipHostNodeParams, const hipHostNodeParams, host_call)

CALL hipGraphAddMemAllocNode(hipGraphNode_t *node, hipGraph_t graph,
                             const hipGraphNode_t *dependencies, size_t count,
                             hipMemAllocNodeParams *params)
{
    if (!params || !is_device_pool(&params->poolProps))
        return hiprt_fail(hipErrorInvalidValue);
    struct hiprt_reservation reservation = {params->bytesize, params->poolProps.location.id, NULL,
                                            params->accessDescs, params->accessDescCount};
    hipError_t error =
        hiprt_add_node(__func__, node, graph, dependencies, count, HIPRT_ALLOCATE, &reservation);
    params->dptr = reservation.pointer;
    return error;
}

CALL hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams *result)
{
    struct hiprt_reservation found;
    hipError_t error = hiprt_get_node(node, HIPRT_ALLOCATE, result ? &found : NULL);
    if (!error)
        *result = (hipMemAllocNodeParams){
            .poolProps = {.allocType = hipMemAllocationTypePinned,
                          .location = {.type = hipMemLocationTypeDevice, .id = found.device}},
            .accessDescs = found.access_list,
            .accessDescCount = found.access_count,
            .bytesize = found.size,
            .dptr = found.pointer,
        };
    return error;
}

#define HIP_TYPE(kind, type, name) type,

CALL hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType *type)
{
    enum hiprt_kind kind;
    hipError_t error = hiprt_hipGraphNodeGetType(node, type ? &kind : NULL);
    if (!error)
        *type = (hipGraphNodeType[]){HIPRT_KINDS(HIP_TYPE)}[kind];
    return error;
}

// --- Attributes of kernel nodes

// AMD's GPUs have no window for a cache policy, so only an empty one is valid.
static int is_valid_policy(const hipAccessPolicyWindow *window)
{
    return window->hitRatio >= 0 && window->hitRatio <= 1 &&
           window->missProp != hipAccessPropertyPersisting && !window->num_bytes;
}

CALL hipGraphKernelNodeSetAttribute(hipGraphNode_t node, hipKernelNodeAttrID id,
                                    const hipKernelNodeAttrValue *value)
{
    struct hiprt_launch launch;
    hipError_t error = hiprt_get_node(node, HIPRT_KERNEL, value ? &launch : NULL);
    if (error)
        return error;
    const hipAccessPolicyWindow *window = &value->accessPolicyWindow;
    if (id == hipKernelNodeAttributeAccessPolicyWindow && is_valid_policy(window))
        launch.attributes.policy =
            (struct hiprt_access_policy){window->base_ptr, window->num_bytes, window->hitRatio,
                                         window->hitProp, window->missProp};
    else if (id == hipKernelNodeAttributeCooperative)
        launch.attributes.cooperative = value->cooperative;
#ifdef hipKernelNodeAttributePriority
    else if (id == hipKernelNodeAttributePriority)
        launch.attributes.priority = value->priority;
#endif
    else
        return hiprt_fail(hipErrorInvalidValue);
    return hiprt_hipGraphKernelNodeSetAttribute(node, &launch.attributes);
}

CALL hipGraphKernelNodeGetAttribute(hipGraphNode_t node, hipKernelNodeAttrID id,
                                    hipKernelNodeAttrValue *value)
{
    struct hiprt_launch launch;
    hipError_t error = hiprt_get_node(node, HIPRT_KERNEL, value ? &launch : NULL);
    if (error)
        return error;
    const struct hiprt_access_policy *policy = &launch.attributes.policy;
    if (id == hipKernelNodeAttributeAccessPolicyWindow)
        value->accessPolicyWindow = (hipAccessPolicyWindow){.base_ptr = policy->start,
                                                            .num_bytes = policy->size,
                                                            .hitRatio = policy->hit_ratio,
                                                            .hitProp = policy->on_hit,
                                                            .missProp = policy->on_miss};
    else if (id == hipKernelNodeAttributeCooperative)
        value->cooperative = launch.attributes.cooperative;
#ifdef hipKernelNodeAttributePriority
    else if (id == hipKernelNodeAttributePriority)
        value->priority = launch.attributes.priority;
#endif
    else
        return hiprt_fail(hipErrorInvalidValue);
    return hipSuccess;
}

// --- Instantiation, and the calls that take the parameters of any node

CALL hipGraphInstantiateWithParams(hipGraphExec_t *exec, hipGraph_t graph,
                                   hipGraphInstantiateParams *params)
{
    if (!params)
        return hiprt_fail(hipErrorInvalidValue);
    params->errNode_out = NULL;
    hipError_t error = hiprt_hipGraphInstantiateWithParams(
        (void **)exec, graph, params->flags, params->uploadStream, (void **)&params->errNode_out);
    params->result_out = error ? hipGraphInstantiateError : hipGraphInstantiateSuccess;
    return error;
}

CALL hipGraphAddNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after,
                     size_t count, hipGraphNodeParams *params)
{
    if (!params)
        return hiprt_fail(hipErrorInvalidValue);
    switch (params->type) {
    case hipGraphNodeTypeKernel:
        return hipGraphAddKernelNode(node, graph, after, count, &params->kernel);
    case hipGraphNodeTypeMemcpy:
        return hipGraphAddMemcpyNode(node, graph, after, count, &params->memcpy.copyParams);
    case hipGraphNodeTypeMemset:
        return hipGraphAddMemsetNode(node, graph, after, count, &params->memset);
    case hipGraphNodeTypeHost:
        return hipGraphAddHostNode(node, graph, after, count, &params->host);
    case hipGraphNodeTypeGraph:
        return hipGraphAddChildGraphNode(node, graph, after, count, params->graph.graph);
    case hipGraphNodeTypeEmpty:
        return hipGraphAddEmptyNode(node, graph, after, count);
    case hipGraphNodeTypeWaitEvent:
        return hipGraphAddEventWaitNode(node, graph, after, count, params->eventWait.event);
    case hipGraphNodeTypeEventRecord:
        return hipGraphAddEventRecordNode(node, graph, after, count, params->eventRecord.event);
    case hipGraphNodeTypeMemAlloc:
        return hipGraphAddMemAllocNode(node, graph, after, count, &params->alloc);
    case hipGraphNodeTypeMemFree:
        return hipGraphAddMemFreeNode(node, graph, after, count, params->free.dptr);
    default:
        return hiprt_fail(hipErrorInvalidValue);
    }
}

// Sets the node's parameters in `exec`, or in its graph if that is null.
static hipError_t set_node(const char *call, hipGraphExec_t exec, hipGraphNode_t node,
                           enum hiprt_kind kind, void *parameters)
{
    if (!exec)
        return hiprt_set_node(call, node, kind, parameters);
    if (kind == HIPRT_CHILD)
        return hipGraphExecChildGraphNodeSetParams(exec, node, parameters);
    return hiprt_set_exec_node(call, exec, node, kind, parameters);
}

static hipError_t set_any_node(const char *call, hipGraphExec_t exec, hipGraphNode_t node,
                               const hipGraphNodeParams *params)
{
    if (!params)
        return hiprt_fail(hipErrorInvalidValue);
    switch (params->type) {
    case hipGraphNodeTypeKernel:
        return set_node(call, exec, node, HIPRT_KERNEL,
                        IN(hiprt_launch, launch_in, &params->kernel));
    case hipGraphNodeTypeMemcpy:
        return set_node(call, exec, node, HIPRT_COPY,
                        IN(hiprt_copy, copy_in, &params->memcpy.copyParams));
    case hipGraphNodeTypeMemset:
        return set_node(call, exec, node, HIPRT_FILL, IN(hiprt_fill, fill_in, &params->memset));
    case hipGraphNodeTypeHost:
        return set_node(call, exec, node, HIPRT_HOST,
                        IN(hiprt_host_call, host_call_in, &params->host));
    case hipGraphNodeTypeGraph:
        return set_node(call, exec, node, HIPRT_CHILD, params->graph.graph);
    case hipGraphNodeTypeWaitEvent:
        return set_node(call, exec, node, HIPRT_WAIT, params->eventWait.event);
    case hipGraphNodeTypeEventRecord:
        return set_node(call, exec, node, HIPRT_RECORD, params->eventRecord.event);
    case hipGraphNodeTypeMemAlloc:
    case hipGraphNodeTypeMemFree:
        return hiprt_fail(hipErrorNotSupported);
    default:
        return hiprt_fail(hipErrorInvalidValue);
    }
}

CALL hipGraphNodeSetParams(hipGraphNode_t node, hipGraphNodeParams *params)
{
    return set_any_node(__func__, NULL, node, params);
}

CALL hipGraphExecNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node, hipGraphNodeParams *params)
{
    return set_any_node(__func__, exec, node, exec ? params : NULL);
}

#include "driver_calls.h"
