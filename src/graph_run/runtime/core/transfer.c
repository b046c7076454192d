#include "graph_run/runtime/core/transfer.h"

#include "common/base/map.h"
#include "graph_run/runtime/core/hooks.h"
#include "graph_run/runtime/core/module.h"
#include "graph_run/runtime/core/variable.h"

enum {
    COPY_DEVICE_TO_DEVICE_NO_CU = 1024, // from ROCm 6.2
};

static struct map array_ids;
static VEC(struct hip_array *) arrays;

struct hip_array *array_create(size_t element_bytes, struct hiprt_extent extent)
{
    extent = (struct hiprt_extent){extent.width, MAX(extent.height, 1), MAX(extent.depth, 1)};
    size_t size;
    if (__builtin_mul_overflow(extent.width, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size) ||
        __builtin_mul_overflow(size, element_bytes, &size))
        return NULL;
    struct allocation *allocation = allocation_create((struct allocation){
        .size = size,
        .memory = HIPRT_MEMORY_DEVICE,
        .device = caller.device,
        .created_at = site_of_call(true),
    });
    if (!allocation)
        return NULL;
    struct hip_array *array = memory_alloc(sizeof *array);
    *array = (struct hip_array){{0}, allocation->start, element_bytes, extent};
    map_put(&array_ids, (uintptr_t)array, arrays.count);
    VEC_PUSH(&arrays, array);
    return array;
}

void array_destroy(struct hip_array *array)
{
    struct allocation found = allocation_at(array->data);
    if (found.is_outstanding)
        allocation_free(found.self, site_of_call(true));
    // The struct is never freed, so that no later array gets the same handle.
    array->data = NULL;
}

struct hip_array *array_find(const void *handle)
{
    uint32_t id = map_get(&array_ids, MIN((uintptr_t)handle, UINT64_MAX - 1));
    if (id == MAP_ABSENT || !arrays.items[id]->data)
        return NULL;
    return arrays.items[id];
}

struct hiprt_copy copy_of_bytes(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    return (struct hiprt_copy){
        .to = {.pointer = to, .pitch = size, .width = size, .height = 1},
        .from = {.pointer = (void *)from, .pitch = size, .width = size, .height = 1},
        .extent = {size, 1, 1},
        .kind = kind,
    };
}

hipError_t copy_of_symbol(bool is_to_symbol, const void *symbol, size_t offset, const void *other,
                          size_t size, hipMemcpyKind kind, struct hiprt_copy *copy)
{
    const struct device_symbol *variable = module_variable(symbol);
    REQUIRE(variable, hipErrorInvalidSymbol);
    // A variable's host shadow is not memory that can be copied.
    REQUIRE_VALID(other && (!module_variable(other) || allocation_at(other).self));
    hipMemcpyKind reverse = is_to_symbol ? hipMemcpyDeviceToHost : hipMemcpyHostToDevice;
    REQUIRE(kind != hipMemcpyHostToHost && kind != reverse, hipErrorInvalidMemcpyDirection);
    char *start = variable_address(variable->address, caller.device);
    if (offset > variable->size || size > variable->size - offset) {
        struct allocation allocation = allocation_at(start);
        report_call_fault(&allocation, (uintptr_t)start + offset, size, is_to_symbol);
        return fail(hipErrorInvalidValue);
    }
    char *part = start + offset;
    if (is_to_symbol)
        *copy = copy_of_bytes(part, other, size, kind);
    else
        *copy = copy_of_bytes((void *)other, part, size, kind);
    return hipSuccess;
}

static bool is_on_device(const struct memory_region *region)
{
    return region->memory == HIPRT_MEMORY_DEVICE;
}

bool copy_has_same_direction(const struct copy_work *a, const struct copy_work *b)
{
    if (a->params.kind != b->params.kind && a->params.kind != hipMemcpyDefault &&
        b->params.kind != hipMemcpyDefault)
        return false;
    return is_on_device(&a->to) == is_on_device(&b->to) &&
           is_on_device(&a->from) == is_on_device(&b->from);
}

size_t region_span(const struct memory_region *region, struct hiprt_extent extent)
{
    size_t rows, layers, span;
    if (!extent.width || !extent.height || !extent.depth)
        return 0;
    if (__builtin_mul_overflow(extent.height - 1, region->pitch, &rows) ||
        __builtin_mul_overflow(extent.depth - 1, region->layer_pitch, &layers) ||
        __builtin_add_overflow(rows, layers, &span) ||
        __builtin_add_overflow(span, extent.width, &span))
        return SIZE_MAX;
    return span;
}

// Sets the region's kind of memory, and checks that the region lies within one allocation.
static hipError_t validate_region(struct memory_region *region, struct hiprt_extent extent,
                                  bool is_written, bool must_be_known)
{
    struct allocation found = allocation_at(region->start);
    size_t span = region_span(region, extent);
    // AMD's runtime treats an address next to an allocation as ordinary host memory.
    if (!settings.checks && !allocation_contains(&found, region->start, 1))
        found = (struct allocation){0};
    region->memory = found.memory;
    if (!span)
        return hipSuccess;
    if (!found.self) {
        REQUIRE_VALID(!must_be_known && span != SIZE_MAX);
        return hipSuccess;
    }
    // Memory of an allocation node is valid here, although it is allocated only when the graph
    // runs.
    if (allocation_contains(&found, region->start, span) &&
        (found.is_outstanding || (found.origin == ORIGIN_GRAPH && found.references)))
        return hipSuccess;
    report_call_fault(&found, (uintptr_t)region->start, span, is_written);
    return fail(hipErrorInvalidValue);
}

static hipError_t region_of_array(const struct hiprt_place *place, struct hiprt_extent extent,
                                  struct memory_region *region)
{
    const struct hip_array *array = array_find(place->array);
    struct hiprt_extent bounds = array->extent;
    REQUIRE_VALID(place->x <= bounds.width && extent.width <= bounds.width - place->x);
    REQUIRE_VALID(place->y <= bounds.height && extent.height <= bounds.height - place->y);
    REQUIRE_VALID(place->z <= bounds.depth && extent.depth <= bounds.depth - place->z);
    region->pitch = bounds.width * array->element_bytes;
    region->layer_pitch = region->pitch * bounds.height;
    region->start = array->data + place->x * array->element_bytes;
    return hipSuccess;
}

static hipError_t check_pitch(const struct hiprt_place *place, size_t row_bytes)
{
    REQUIRE(place->width <= place->pitch, hipErrorInvalidPitchValue);
    REQUIRE(row_bytes <= place->pitch,
            is_cuda() ? hipErrorInvalidPitchValue : hipErrorInvalidValue);
    REQUIRE_VALID(place->pitch < INT32_MAX && place->x <= place->pitch - row_bytes);
    return hipSuccess;
}

static hipError_t region_of(const struct hiprt_place *place, struct hiprt_extent extent,
                            size_t element_bytes, struct memory_region *region)
{
    if (place->array) {
        TRY(region_of_array(place, extent, region));
    } else {
        if (extent.height > 1 || extent.depth > 1)
            TRY(check_pitch(place, extent.width * element_bytes));
        region->pitch = place->pitch;
        size_t rows_per_layer = place->height ? place->height : extent.height;
        region->layer_pitch = place->pitch * rows_per_layer;
        region->start = (char *)place->pointer + place->x;
    }
    region->start += place->y * region->pitch + place->z * region->layer_pitch;
    return hipSuccess;
}

// Each side must be either a live array or a pointer.
static bool is_valid_side(const struct hiprt_place *side)
{
    if (side->array)
        return array_find(side->array) && !side->pointer;
    return side->pointer != NULL;
}

static hipError_t element_size(const struct hiprt_copy *copy, size_t *size)
{
    REQUIRE_VALID(is_valid_side(&copy->to) && is_valid_side(&copy->from));
    const struct hip_array *to = array_find(copy->to.array);
    const struct hip_array *from = array_find(copy->from.array);
    REQUIRE_VALID(!to || !from || to->element_bytes == from->element_bytes);
    if (to)
        *size = to->element_bytes;
    else if (from)
        *size = from->element_bytes;
    else
        *size = 1;
    return hipSuccess;
}

hipError_t work_for_copy(const struct hiprt_copy *copy, struct work **work)
{
    REQUIRE_VALID(copy);
    int kind = copy->kind;
    if (kind == COPY_DEVICE_TO_DEVICE_NO_CU)
        kind = hipMemcpyDeviceToDevice;
    REQUIRE(kind >= hipMemcpyHostToHost && kind <= hipMemcpyDefault,
            hipErrorInvalidMemcpyDirection);
    struct copy_work checked = {.extent = copy->extent, .params = *copy};
    size_t element_bytes = 1;
    TRY(element_size(copy, &element_bytes));
    TRY(region_of(&copy->to, copy->extent, element_bytes, &checked.to));
    TRY(region_of(&copy->from, copy->extent, element_bytes, &checked.from));
    checked.extent.width *= element_bytes;
    // As in AMD's runtime, the pointers decide the direction. `kind` matters only if it names a
    // device although the pointers are not on one.
    bool needs_both = kind == hipMemcpyDeviceToDevice;
    bool needs_one = kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToHost;
    TRY(validate_region(&checked.from, checked.extent, false, needs_both));
    bool is_from_pageable = checked.from.memory == HIPRT_MEMORY_PAGEABLE;
    TRY(validate_region(&checked.to, checked.extent, true,
                        needs_both || (needs_one && is_from_pageable)));
    *work = work_create(HIPRT_COPY, 0, NULL);
    (*work)->copy = checked;
    return hipSuccess;
}

hipError_t work_for_fill(const struct hiprt_fill *fill, size_t depth, size_t layer_pitch,
                         struct work **work)
{
    REQUIRE_VALID(fill && fill->to);
    REQUIRE_VALID(fill->element_bytes == 1 || fill->element_bytes == 2 || fill->element_bytes == 4);
    struct fill_work checked = {
        {fill->to, fill->pitch, layer_pitch, 0, NULL}, {0, fill->height, depth}, *fill};
    REQUIRE_VALID(!__builtin_mul_overflow(fill->width, fill->element_bytes, &checked.extent.width));
    REQUIRE_VALID(fill->height <= 1 || checked.extent.width <= fill->pitch);
    TRY(validate_region(&checked.to, checked.extent, true, true));
    *work = work_create(HIPRT_FILL, 0, NULL);
    (*work)->fill = checked;
    return hipSuccess;
}

// --- Running

static char *row_of(const struct memory_region *region, size_t row, size_t layer)
{
    return region->start + row * region->pitch + layer * region->layer_pitch;
}

static void fill_row(char *row, size_t size, const struct hiprt_fill *fill)
{
    if (fill->element_bytes == 1) {
        memset(row, (int)(fill->value & UINT8_MAX), size);
        return;
    }
    memcpy(row, &fill->value, fill->element_bytes);
    for (size_t done = fill->element_bytes; done < size; done *= 2)
        memcpy(row + done, row, MIN(done, size - done));
}

static void run_rows(const struct work *work, struct hiprt_extent extent)
{
    for (size_t layer = 0; extent.width && layer < extent.depth; layer++) {
        for (size_t row = 0; row < extent.height; row++) {
            if (work->kind == HIPRT_COPY)
                memmove(row_of(&work->copy.to, row, layer), row_of(&work->copy.from, row, layer),
                        extent.width);
            else
                fill_row(row_of(&work->fill.to, row, layer), extent.width, &work->fill.params);
        }
    }
}

void work_run(const struct work *work)
{
    if (work->kind == HIPRT_COPY)
        run_rows(work, work->copy.extent);
    else if (work->kind == HIPRT_FILL)
        run_rows(work, work->fill.extent);
    else if (work->kind == HIPRT_HOST)
        work->host.function(work->host.data);
    else if (work->kind == HIPRT_ALLOCATE || work->kind == HIPRT_FREE)
        allocation_set_live(work->allocation, work->kind == HIPRT_ALLOCATE, work->site);
}
