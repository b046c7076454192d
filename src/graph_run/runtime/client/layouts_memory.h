// Part of layouts.c: pointers, arrays, and copies in three dimensions.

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
    int bits = format ? format->x + format->y + format->z + format->w : 0;
    hipError_t error = hiprt_hipMalloc3DArray((void **)array, bits, extent_in(extent));
#if KERNKIT_HIP_RELEASE < 507
    _Static_assert(sizeof **array <= HIPRT_ARRAY_ROOM, "kernkit expects a smaller hipArray");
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
    return found.memory == HIPRT_MEMORY_PAGEABLE ? hiprt_fail(hipErrorInvalidValue) : hipSuccess;
#endif
}
