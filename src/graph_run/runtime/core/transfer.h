// Copies, fills and HIP arrays.
#pragma once

#include "graph_run/runtime/core/work.h"

struct hip_array {
    char public_fields[HIPRT_ARRAY_BYTES];
    char *data;
    size_t element_bytes;
    struct hiprt_extent extent; // in elements; each dimension is at least 1
};

struct hip_array *array_create(size_t element_bytes, struct hiprt_extent extent);
void array_destroy(struct hip_array *array);

// Returns null unless the handle is a live array.
struct hip_array *array_find(const void *handle);

struct hiprt_copy copy_of_bytes(void *to, const void *from, size_t size, hipMemcpyKind kind);

// Describes a copy between part of a __device__ variable and the memory at `other`.
hipError_t copy_of_symbol(bool is_to_symbol, const void *symbol, size_t offset, const void *other,
                          size_t size, hipMemcpyKind kind, struct hiprt_copy *copy);

// Whether two copies go between the same kinds of memory.
bool copy_has_same_direction(const struct copy_work *a, const struct copy_work *b);

// The number of bytes from a region's start to the end of its last row, or SIZE_MAX on overflow.
size_t region_span(const struct memory_region *region, struct hiprt_extent extent);
