// The calls whose structures or numbers differ between versions of HIP. kernkit compiles this file
// against the user's own headers and links it into each program, so the headers' renamings, such as
// hipGetDevicePropertiesR0600, apply by themselves. It keeps no state.
#include <hip/hip_runtime_api.h>
#include <string.h>

#include "neutral.h"

#define CALL __attribute__((weak)) hipError_t

#define SAME_ERROR(name, value, text) SAME(name, value)
#define SAME(name, value) _Static_assert(name == value, "kernkit expects another " #name);
HIPRT_ERRORS(SAME_ERROR)
HIPRT_CONSTANTS(SAME)
_Static_assert(sizeof(dim3) == sizeof(struct hiprt_size), "kernkit expects another dim3");

__attribute__((weak)) int KERNKIT_LAYOUTS;

__attribute__((constructor(101))) static void announce_version(void)
{
    hiprt_set_version(HIP_VERSION);
}

// A pointer to a converted copy, or null for null.
#define IN(type, convert, given) ((given) ? (struct type[]){convert(given)} : NULL)

#include "layouts_device.h"
#include "layouts_memory.h"
#include "layouts_node.h"
