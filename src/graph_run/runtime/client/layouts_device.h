// Part of layouts.c: what devices and kernels say about themselves.

static hipDeviceProp_t properties_of(const struct hiprt_device *device, int ordinal)
{
    hipDeviceProp_t all = {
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
    all.sharedMemPerMultiprocessor = all.sharedMemPerBlockOptin = device->shared_bytes;
    all.regsPerMultiprocessor = all.regsPerBlock;
    all.unifiedAddressing = all.hostRegisterSupported = all.memoryPoolsSupported = 1;
#endif
    strncpy(all.gcnArchName, device->gpu, sizeof all.gcnArchName - 1);
    return all;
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
    X(MaxThreadsPerBlock, all.maxThreadsPerBlock)                                                  \
    X(MaxBlockDimX, all.maxThreadsDim[0])                                                          \
    X(MaxBlockDimY, all.maxThreadsDim[1])                                                          \
    X(MaxBlockDimZ, all.maxThreadsDim[2])                                                          \
    X(MaxGridDimX, all.maxGridSize[0])                                                             \
    X(MaxGridDimY, all.maxGridSize[1])                                                             \
    X(MaxGridDimZ, all.maxGridSize[2])                                                             \
    X(MaxSharedMemoryPerBlock, all.sharedMemPerBlock)                                              \
    X(SharedMemPerBlockOptin, all.sharedMemPerBlock)                                               \
    X(SharedMemPerMultiprocessor, all.sharedMemPerBlock)                                           \
    X(MaxSharedMemoryPerMultiprocessor, all.sharedMemPerBlock)                                     \
    X(TotalConstantMemory, all.totalConstMem)                                                      \
    X(WarpSize, all.warpSize)                                                                      \
    X(MaxRegistersPerBlock, all.regsPerBlock)                                                      \
    X(MaxRegistersPerMultiprocessor, all.regsPerBlock)                                             \
    X(ClockRate, all.clockRate)                                                                    \
    X(ClockInstructionRate, all.clockRate)                                                         \
    X(MemoryClockRate, all.memoryClockRate)                                                        \
    X(MemoryBusWidth, all.memoryBusWidth)                                                          \
    X(MultiprocessorCount, all.multiProcessorCount)                                                \
    X(PhysicalMultiProcessorCount, all.multiProcessorCount)                                        \
    X(ComputeMode, all.computeMode)                                                                \
    X(L2CacheSize, all.l2CacheSize)                                                                \
    X(MaxThreadsPerMultiProcessor, all.maxThreadsPerMultiProcessor)                                \
    X(ComputeCapabilityMajor, all.major)                                                           \
    X(ComputeCapabilityMinor, all.minor)                                                           \
    X(ConcurrentKernels, all.concurrentKernels)                                                    \
    X(PciBusId, all.pciBusID)                                                                      \
    X(PciDeviceId, all.pciDeviceID)                                                                \
    X(IsMultiGpuBoard, all.isMultiGpuBoard)                                                        \
    X(Integrated, all.integrated)                                                                  \
    X(CooperativeLaunch, all.cooperativeLaunch)                                                    \
    X(CooperativeMultiDeviceLaunch, all.cooperativeMultiDeviceLaunch)                              \
    X(MaxPitch, all.memPitch)                                                                      \
    X(TextureAlignment, all.textureAlignment)                                                      \
    X(TexturePitchAlignment, all.texturePitchAlignment)                                            \
    X(KernelExecTimeout, all.kernelExecTimeoutEnabled)                                             \
    X(CanMapHostMemory, all.canMapHostMemory)                                                      \
    X(EccEnabled, all.ECCEnabled)                                                                  \
    X(IsLargeBar, all.isLargeBar)                                                                  \
    X(AsicRevision, all.asicRevision)                                                              \
    X(ManagedMemory, all.managedMemory)                                                            \
    X(ConcurrentManagedAccess, all.concurrentManagedAccess)                                        \
    X(DirectManagedMemAccessFromHost, all.directManagedMemAccessFromHost)                          \
    X(PageableMemoryAccess, all.pageableMemoryAccess)                                              \
    X(UnifiedAddressing, 1)                                                                        \
    X(MemoryPoolsSupported, 1)                                                                     \
    X(CanUseStreamWaitValue, 0)                                                                    \
    X(ImageSupport, 0)

#define ANSWER(name, answer)                                                                       \
    case hipDeviceAttribute##name:                                                                 \
        *value = (int)(answer);                                                                    \
        return hipSuccess;

CALL hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int ordinal)
{
    struct hiprt_device device;
    hipError_t error = hiprt_hipGetDeviceProperties(value ? &device : NULL, ordinal);
    if (error)
        return error;
    hipDeviceProp_t all = properties_of(&device, ordinal);
    switch (attribute) {
        ATTRIBUTES(ANSWER)
#if KERNKIT_HIP_RELEASE >= 507
        ANSWER(WallClockRate, device.wall_clock_khz)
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
            .maxThreadsPerBlock = found.most_threads,
            .binaryVersion = device.major * 10 + device.minor,
        };
    return error;
}
