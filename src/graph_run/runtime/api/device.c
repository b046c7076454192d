// API calls for devices, errors and versions.
#include <stdio.h>

#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/core/variable.h"
#include "graph_run/runtime/graph/capture.h"

static struct device_state {
    uint64_t peers; // a bit mask of devices
    unsigned flags;
    size_t limits[hipLimitMallocHeapSize + 1];
} devices[HIPRT_MAX_DEVICES];

#define REQUIRE_DEVICE(ordinal) REQUIRE(is_device(ordinal), hipErrorInvalidDevice)

// --- Errors and versions

EXPORT hipError_t hipPeekAtLastError(void)
{
    return caller.last_error;
}

EXPORT hipError_t hipGetLastError(void)
{
    hipError_t error = caller.last_error;
    caller.last_error = hipSuccess;
    return error;
}

ALIAS(hipExtGetLastError, hipGetLastError);

#define ERROR_ROW(name, value, text) {value, #name, text},

static const struct error_row {
    hipError_t error;
    const char *name, *text;
} errors[] = {HIPRT_ERRORS(ERROR_ROW)};

// The last row serves for unknown errors.
static const struct error_row *error_row(hipError_t error)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(errors) && errors[i].error != error)
        i++;
    return &errors[i];
}

EXPORT const char *hipGetErrorName(hipError_t error)
{
    return error_row(error)->name;
}

EXPORT const char *hipGetErrorString(hipError_t error)
{
    return error_row(error)->text;
}

EXPORT hipError_t hipInit(unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(!flags);
    return hipSuccess;
}

EXPORT hipError_t hipRuntimeGetVersion(int *version)
{
    API_CALL;
    REQUIRE_VALID(version);
    *version = settings.version;
    return hipSuccess;
}

ALIAS(hipDriverGetVersion, hipRuntimeGetVersion);

// --- Choosing a device

EXPORT hipError_t hipGetDeviceCount(int *count)
{
    API_CALL;
    REQUIRE_VALID(count);
    *count = settings.device_count;
    return hipSuccess;
}

EXPORT hipError_t hipGetDevice(int *ordinal)
{
    API_CALL;
    REQUIRE_VALID(ordinal);
    *ordinal = caller.device;
    return hipSuccess;
}

EXPORT hipError_t hipSetDevice(int ordinal)
{
    API_CALL;
    REQUIRE_DEVICE(ordinal);
    caller.device = ordinal;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGet(int *device, int ordinal)
{
    API_CALL;
    REQUIRE_VALID(device);
    REQUIRE_DEVICE(ordinal);
    *device = ordinal;
    return hipSuccess;
}

// --- Device properties

int hiprt_hipGetDeviceProperties(struct hiprt_device *description, int ordinal)
{
    API_CALL;
    REQUIRE_VALID(description);
    REQUIRE_DEVICE(ordinal);
    *description = module_device();
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGetName(char *name, int size, int ordinal)
{
    API_CALL;
    REQUIRE_VALID(name && size > 0);
    REQUIRE_DEVICE(ordinal);
    snprintf(name, (size_t)size, HIPRT_DEVICE_NAME);
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGetPCIBusId(char *text, int size, int ordinal)
{
    API_CALL;
    REQUIRE_VALID(text && size > 0);
    REQUIRE_DEVICE(ordinal);
    snprintf(text, (size_t)size, "0000:%02x:00.0", (unsigned)ordinal + 1);
    return hipSuccess;
}

EXPORT hipError_t hipDeviceComputeCapability(int *major, int *minor, int ordinal)
{
    API_CALL;
    REQUIRE_VALID(major && minor);
    REQUIRE_DEVICE(ordinal);
    *major = module_device().major;
    *minor = module_device().minor;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceTotalMem(size_t *bytes, int ordinal)
{
    API_CALL;
    REQUIRE_VALID(bytes);
    REQUIRE_DEVICE(ordinal);
    *bytes = allocation_capacity();
    return hipSuccess;
}

EXPORT hipError_t hipSetDeviceFlags(unsigned flags)
{
    API_CALL;
    devices[caller.device].flags = flags;
    return hipSuccess;
}

EXPORT hipError_t hipGetDeviceFlags(unsigned *flags)
{
    API_CALL;
    REQUIRE_VALID(flags);
    *flags = devices[caller.device].flags;
    return hipSuccess;
}

// Hints, which AMD's GPUs ignore too.
EXPORT hipError_t hipDeviceSetCacheConfig(void)
{
    API_CALL;
    return hipSuccess;
}

ALIAS(hipDeviceSetSharedMemConfig, hipDeviceSetCacheConfig);

// Limits are stored but not enforced.
EXPORT hipError_t hipDeviceSetLimit(unsigned limit, size_t value)
{
    API_CALL;
    REQUIRE(limit <= hipLimitMallocHeapSize, hipErrorUnsupportedLimit);
    devices[caller.device].limits[limit] = value;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceGetLimit(size_t *value, unsigned limit)
{
    API_CALL;
    REQUIRE_VALID(value);
    REQUIRE(limit <= hipLimitMallocHeapSize, hipErrorUnsupportedLimit);
    *value = devices[caller.device].limits[limit];
    if (!*value) // limit 0 is the stack size
        *value = limit == 0 ? 128 << 10 : allocation_capacity();
    return hipSuccess;
}

// --- Synchronization and reset

EXPORT hipError_t hipDeviceSynchronize(void)
{
    API_CALL;
    TRY(capture_forbid_always(hipErrorStreamCaptureUnsupported, "waits for the device"));
    ticket_wait(device_ticket(caller.device));
    return hipSuccess;
}

EXPORT hipError_t hipDeviceReset(void)
{
    API_CALL;
    ticket_wait(device_ticket(caller.device));
    capture_forget_device(caller.device);
    device_destroy_streams(caller.device);
    allocation_free_all(caller.device, site_of_call(true));
    variables_reset(caller.device);
    devices[caller.device] = (struct device_state){0};
    return hipSuccess;
}

// --- Peers

EXPORT hipError_t hipDeviceCanAccessPeer(int *can, int ordinal, int peer)
{
    API_CALL;
    REQUIRE_VALID(can);
    REQUIRE(is_device(ordinal) && is_device(peer), hipErrorInvalidDevice);
    *can = ordinal != peer;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    API_CALL;
    REQUIRE_VALID(!flags);
    REQUIRE(is_device(peer) && peer != caller.device, hipErrorInvalidDevice);
    REQUIRE(!(devices[caller.device].peers >> peer & 1), hipErrorPeerAccessAlreadyEnabled);
    devices[caller.device].peers |= UINT64_C(1) << peer;
    return hipSuccess;
}

EXPORT hipError_t hipDeviceDisablePeerAccess(int peer)
{
    API_CALL;
    REQUIRE(is_device(peer) && peer != caller.device, hipErrorInvalidDevice);
    REQUIRE(devices[caller.device].peers >> peer & 1, hipErrorPeerAccessNotEnabled);
    devices[caller.device].peers &= ~(UINT64_C(1) << peer);
    return hipSuccess;
}
