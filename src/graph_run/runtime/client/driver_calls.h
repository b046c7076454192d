// A part of layouts.c: the driver API's forms of copies and fills.

// Its widths and offsets are in bytes even for an array.
#define DRIVER_PLACE(copy, side)                                                                   \
    driver_place_in((copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device,            \
                    (copy)->side##Array,                                                           \
                    (struct hiprt_place){.pitch = (copy)->side##Pitch,                             \
                                         .height = (copy)->side##Height,                           \
                                         .x = (copy)->side##XInBytes,                              \
                                         .y = (copy)->side##Y,                                     \
                                         .z = (copy)->side##Z})

static struct hiprt_place driver_place_in(hipMemoryType type, const void *host, void *device,
                                          hipArray_t array, struct hiprt_place place)
{
    if (type == hipMemoryTypeArray)
        place.array = array;
    else
        place.pointer = type == hipMemoryTypeHost ? (void *)host : device;
    place.x /= hiprt_element_bytes(place.array);
    return place;
}

static struct hiprt_copy driver_copy_in(const HIP_MEMCPY3D *copy)
{
    static const hipMemcpyKind kinds[2][2] = {{hipMemcpyDeviceToDevice, hipMemcpyDeviceToHost},
                                              {hipMemcpyHostToDevice, hipMemcpyHostToHost}};
    struct hiprt_place to = DRIVER_PLACE(copy, dst), from = DRIVER_PLACE(copy, src);
    size_t width = copy->WidthInBytes / hiprt_element_bytes(to.array ? to.array : from.array);
    hipMemcpyKind kind =
        kinds[copy->srcMemoryType == hipMemoryTypeHost][copy->dstMemoryType == hipMemoryTypeHost];
    if (copy->srcMemoryType == hipMemoryTypeUnified || copy->dstMemoryType == hipMemoryTypeUnified)
        kind = hipMemcpyDefault;
    return (struct hiprt_copy){to, from, {width, copy->Height, copy->Depth}, kind};
}

static hipMemoryType driver_memory_type(const struct hiprt_place *place, int kind, int mixed_kind)
{
    if (place->array)
        return hipMemoryTypeArray;
    if (kind == hipMemcpyDefault)
        return hipMemoryTypeUnified;
    return kind == hipMemcpyHostToHost || kind == mixed_kind ? hipMemoryTypeHost
                                                             : hipMemoryTypeDevice;
}

// `mixed_kind` is the kind of copy in which only this side is on the host.
#define DRIVER_PLACE_OUT(side, place, kind, mixed_kind)                                            \
    .side##MemoryType = driver_memory_type(&(place), kind, mixed_kind),                            \
    .side##Host = (place).pointer, .side##Device = (place).pointer, .side##Array = (place).array,  \
    .side##Pitch = (place).pitch, .side##Height = (place).height,                                  \
    .side##XInBytes = (place).x * hiprt_element_bytes((place).array), .side##Y = (place).y,        \
    .side##Z = (place).z

CALL hipDrvMemcpy3D(const HIP_MEMCPY3D *copy)
{
    return hiprt_hipMemcpy3D(IN(hiprt_copy, driver_copy_in, copy));
}

CALL hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *copy, hipStream_t stream)
{
    return hiprt_hipMemcpy3DAsync(IN(hiprt_copy, driver_copy_in, copy), stream);
}

CALL hipDrvGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after,
                              size_t count, const HIP_MEMCPY3D *copy, hipCtx_t context)
{
    if (!context)
        return hiprt_fail(hipErrorInvalidValue);
    return hiprt_add_node(__func__, node, graph, after, count, HIPRT_COPY,
                          IN(hiprt_copy, driver_copy_in, copy));
}

CALL hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t node, HIP_MEMCPY3D *result)
{
    struct hiprt_copy copy;
    hipError_t error = hiprt_get_node(node, HIPRT_COPY, result ? &copy : NULL);
    if (error)
        return error;
    size_t element_bytes = hiprt_element_bytes(copy.to.array ? copy.to.array : copy.from.array);
    *result = (HIP_MEMCPY3D){
        DRIVER_PLACE_OUT(src, copy.from, copy.kind, hipMemcpyHostToDevice),
        DRIVER_PLACE_OUT(dst, copy.to, copy.kind, hipMemcpyDeviceToHost),
        .WidthInBytes = copy.extent.width * element_bytes,
        .Height = copy.extent.height,
        .Depth = copy.extent.depth,
    };
    return hipSuccess;
}

CALL hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t node, const HIP_MEMCPY3D *copy)
{
    return hiprt_set_node(__func__, node, HIPRT_COPY, IN(hiprt_copy, driver_copy_in, copy));
}

CALL hipDrvGraphExecMemcpyNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                        const HIP_MEMCPY3D *copy, hipCtx_t context)
{
    return hiprt_set_exec_node(__func__, exec, node, HIPRT_COPY,
                               IN(hiprt_copy, driver_copy_in, copy));
}

#if KERNKIT_HIP_RELEASE >= 601 && HIP_VERSION_MAJOR < 7
typedef HIP_MEMSET_NODE_PARAMS driver_fill;
#else
typedef hipMemsetParams driver_fill;
#endif

static struct hiprt_fill driver_fill_in(const driver_fill *fill)
{
    return (struct hiprt_fill){fill->dst,   fill->value,  fill->elementSize,
                               fill->width, fill->height, fill->pitch};
}

CALL hipDrvGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after,
                              size_t count, const driver_fill *fill, hipCtx_t context)
{
    return hiprt_add_node(__func__, node, graph, after, count, HIPRT_FILL,
                          IN(hiprt_fill, driver_fill_in, fill));
}

CALL hipDrvGraphExecMemsetNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                        const driver_fill *fill, hipCtx_t context)
{
    return hiprt_set_exec_node(__func__, exec, node, HIPRT_FILL,
                               IN(hiprt_fill, driver_fill_in, fill));
}
