// Copies and fills: the forms in which calls describe them, and arrays.
#pragma once

#include "graph_run/runtime/core/work.h"

struct array {
    char shown[HIPRT_ARRAY_ROOM];
    char *data;
    size_t element_bytes;
    struct hiprt_extent extent; // in elements, and at least 1 each way
};

struct array *array_create(size_t element_bytes, struct hiprt_extent extent);
void array_destroy(struct array *array);

// Null unless it is one that exists.
struct array *array_find(const void *handle);

struct hiprt_copy copy_of_bytes(void *to, const void *from, size_t size, hipMemcpyKind kind);

// Part of a __device__ variable to memory, or memory to it.
hipError_t copy_of_symbol(bool is_to_symbol, const void *symbol, size_t offset, const void *other,
                          size_t size, hipMemcpyKind kind, struct hiprt_copy *copy);

// Whether two copies go between the same kinds of memory.
bool copy_has_same_direction(const struct copy_work *a, const struct copy_work *b);

// The bytes from a region's start to the end of its last row.
size_t region_span(const struct region *region, struct hiprt_extent extent);
