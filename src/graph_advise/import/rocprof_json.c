// rocprofv3's JSON: {"rocprofiler-sdk-tool": [PROCESS, ...]}. A process has its records under
// "buffer_records", and they refer by number to its "agents", "kernel_symbols" and "strings".
// Those may come later, so a record keeps the numbers until its process has ended.
#include <stdio.h>

#include "common/json_stream/pattern.h"
#include "graph_advise/import/readers.h"

enum slot {
    SLOT_START,
    SLOT_END,
    SLOT_CORRELATION,
    SLOT_THREAD,
    SLOT_KIND,
    SLOT_OPERATION,
    SLOT_ID, // of a kernel, a process or a marker
    SLOT_AGENT,
    SLOT_SOURCE,
    SLOT_INDEX,
    SLOT_QUEUE,
    SLOT_X,
    SLOT_Y,
    SLOT_Z,
    SLOT_NAME, // the first that is text
    SLOT_SYMBOL,
    SLOT_COUNT,
};

// Where the members of a record go. A list ends with a zeroed field.
struct field {
    str key;
    enum slot slot;
    const struct field *members;
};

#define VALUE(key, slot) {{key, sizeof(key) - 1}, slot, NULL}
#define OBJECT(key, ...)                                                                           \
    {                                                                                              \
        {key, sizeof(key) - 1}, 0, (const struct field[])                                          \
        {                                                                                          \
            __VA_ARGS__, {{0}, 0, 0}                                                               \
        }                                                                                          \
    }
#define FIELDS(name, ...) static const struct field name[] = {__VA_ARGS__, {{0}, 0, 0}}
#define HANDLE(key, slot) OBJECT(key, VALUE("handle", slot))

FIELDS(record_fields, VALUE("kind", SLOT_KIND), VALUE("operation", SLOT_OPERATION),
       VALUE("thread_id", SLOT_THREAD), VALUE("start_timestamp", SLOT_START),
       VALUE("end_timestamp", SLOT_END), VALUE("bytes", SLOT_X),
       OBJECT("correlation_id", VALUE("internal", SLOT_CORRELATION)),
       OBJECT("dispatch_info", HANDLE("agent_id", SLOT_AGENT), HANDLE("queue_id", SLOT_QUEUE),
              VALUE("kernel_id", SLOT_ID),
              OBJECT("grid_size", VALUE("x", SLOT_X), VALUE("y", SLOT_Y), VALUE("z", SLOT_Z))),
       HANDLE("dst_agent_id", SLOT_AGENT), HANDLE("src_agent_id", SLOT_SOURCE));
FIELDS(symbol_fields, VALUE("kernel_id", SLOT_ID), VALUE("formatted_kernel_name", SLOT_NAME),
       VALUE("kernel_name", SLOT_SYMBOL));
FIELDS(agent_fields, HANDLE("id", SLOT_AGENT), VALUE("type", SLOT_KIND),
       VALUE("logical_node_type_id", SLOT_INDEX), VALUE("product_name", SLOT_NAME));
FIELDS(marker_fields, VALUE("key", SLOT_ID), VALUE("value", SLOT_NAME));
FIELDS(metadata_fields, VALUE("pid", SLOT_ID));

enum {
    AGENT_GPU = 2,
    COPY_TO_HOST = 3,
    OPERATION_BITS = 20,
};

struct tool {
    struct cursor *cursor;
    struct names *names;
    struct gpu_process *process;
    int64_t values[SLOT_COUNT];
    uint64_t offsets[SLOT_COUNT]; // of the values, for the pattern
    struct pattern pattern;
    struct map kernels, operations, markers; // to names
    struct map agents, devices;              // a handle to its place, and that to the GPU's number
};

static void read_fields(struct tool *tool, const struct field *fields)
{
    struct cursor *cursor = tool->cursor;
    if (!cursor_enter(cursor, '{'))
        return;
    for (str key; cursor_next_member(cursor, &key);) {
        const struct field *field = fields;
        while (field->key.length && !str_equal(field->key, key))
            field++;
        if (field->key.length && !field->members)
            tool->offsets[field->slot] = cursor_offset(cursor);
        if (!field->key.length)
            cursor_skip(cursor);
        else if (field->members)
            read_fields(tool, field->members);
        else if (field->slot >= SLOT_NAME)
            tool->values[field->slot] = names_intern(tool->names, cursor_text(cursor));
        else
            cursor_integer(cursor, &tool->values[field->slot]);
    }
}

static void clear_values(struct tool *tool)
{
    memset(tool->values, 0, sizeof tool->values);
    tool->values[SLOT_START] = tool->values[SLOT_END] = TRACE_NO_TIME;
}

// Only the records that come in millions, which hold no text, are worth a pattern.
static void read_record(struct tool *tool, const struct field *fields)
{
    uint64_t start = cursor_offset(tool->cursor);
    clear_values(tool);
    if (fields == record_fields && pattern_match(&tool->pattern, tool->cursor, tool->values))
        return;
    clear_values(tool);
    memset(tool->offsets, 0, sizeof tool->offsets);
    read_fields(tool, fields);
    if (fields == record_fields)
        pattern_learn(&tool->pattern, tool->cursor, start, tool->offsets, SLOT_COUNT);
}

static uint16_t place_of_agent(struct tool *tool, enum slot slot)
{
    return (uint16_t)map_get_or_put(&tool->agents, (uint64_t)tool->values[slot],
                                    tool->agents.count);
}

static uint32_t operation_key(int64_t kind, int64_t operation)
{
    return (uint32_t)kind << OPERATION_BITS ^ (uint32_t)operation;
}

static struct gpu_op op_of(struct tool *tool, enum slot agent)
{
    const int64_t *values = tool->values;
    return (struct gpu_op){
        .start_ns = values[SLOT_START],
        .end_ns = values[SLOT_END],
        .correlation = (uint32_t)values[SLOT_CORRELATION],
        .name = (uint32_t)values[SLOT_ID],
        .shape = shape_of(values[SLOT_X], values[SLOT_Y], values[SLOT_Z]),
        .stream = (uint32_t)values[SLOT_QUEUE],
        .device = place_of_agent(tool, agent),
    };
}

static void take_kernel(struct tool *tool)
{
    gpu_process_add_op(tool->process, op_of(tool, SLOT_AGENT));
}

static void take_copy(struct tool *tool)
{
    static const char *const directions[] = {"", "HOST_TO_HOST", "HOST_TO_DEVICE",
                                             "DEVICE_TO_HOST"};
    uint64_t direction = (uint64_t)tool->values[SLOT_OPERATION];
    struct gpu_op op = op_of(tool, direction >= COPY_TO_HOST ? SLOT_SOURCE : SLOT_AGENT);
    rocprof_name_copy(&op, str_from(direction < COUNT_OF(directions) ? directions[direction] : ""),
                      tool->names);
    gpu_process_add_op(tool->process, op);
}

static void take_call(struct tool *tool)
{
    const int64_t *values = tool->values;
    gpu_process_add_call(tool->process,
                         (struct host_call){
                             .start_ns = values[SLOT_START],
                             .end_ns = values[SLOT_END],
                             .correlation = (uint32_t)values[SLOT_CORRELATION],
                             .thread = (uint32_t)values[SLOT_THREAD],
                             .name = operation_key(values[SLOT_KIND], values[SLOT_OPERATION]),
                         });
}

static void take_range(struct tool *tool)
{
    const int64_t *values = tool->values;
    gpu_process_add_range(
        tool->process,
        (struct host_range){values[SLOT_START], values[SLOT_END], (uint32_t)values[SLOT_THREAD],
                            NAME_BITS((uint32_t)values[SLOT_CORRELATION]), RANGE_ANNOTATION});
}

static void take_symbol(struct tool *tool)
{
    const int64_t *values = tool->values;
    map_put(&tool->kernels, (uint32_t)values[SLOT_ID],
            (size_t)values[values[SLOT_NAME] ? SLOT_NAME : SLOT_SYMBOL]);
}

static void take_marker(struct tool *tool)
{
    map_put(&tool->markers, NAME_BITS((uint32_t)tool->values[SLOT_ID]),
            (size_t)tool->values[SLOT_NAME]);
}

static void take_agent(struct tool *tool)
{
    if (tool->values[SLOT_KIND] != AGENT_GPU)
        return;
    uint16_t device = (uint16_t)tool->values[SLOT_INDEX];
    map_put(&tool->devices, place_of_agent(tool, SLOT_AGENT), device);
    VEC_PUSH(&tool->process->models, (struct gpu_model){device, (name_id)tool->values[SLOT_NAME]});
}

static const struct list {
    const char *section, *key;
    const struct field *fields;
    void (*take)(struct tool *tool);
} lists[] = {
    {"", "agents", agent_fields, take_agent},
    {"", "kernel_symbols", symbol_fields, take_symbol},
    {"strings", "marker_api", marker_fields, take_marker},
    {"buffer_records", "kernel_dispatch", record_fields, take_kernel},
    {"buffer_records", "memory_copy", record_fields, take_copy},
    {"buffer_records", "hip_api", record_fields, take_call},
    {"buffer_records", "marker_api", record_fields, take_range},
};

static void read_list(struct tool *tool, const char *section, str key)
{
    const struct list *list = lists, *end = lists + COUNT_OF(lists);
    while (list < end && (strcmp(list->section, section) != 0 || !str_is(key, list->key)))
        list++;
    if (list == end) {
        cursor_skip(tool->cursor);
    } else if (cursor_enter(tool->cursor, '[')) {
        while (cursor_next_element(tool->cursor)) {
            read_record(tool, list->fields);
            list->take(tool);
        }
    }
}

// {"kind": "HIP_RUNTIME_API", "operations": ["hipApiName", ...]}, where places are the numbers.
static void read_kind(struct tool *tool, int64_t kind)
{
    struct cursor *cursor = tool->cursor;
    if (!cursor_enter(cursor, '{'))
        return;
    for (str key; cursor_next_member(cursor, &key);) {
        if (!str_is(key, "operations"))
            cursor_skip(cursor);
        else if (cursor_enter(cursor, '['))
            for (int64_t operation = 0; cursor_next_element(cursor); operation++)
                map_put(&tool->operations, operation_key(kind, operation),
                        names_intern(tool->names, cursor_text(cursor)));
    }
}

static void read_section(struct tool *tool, const char *section)
{
    struct cursor *cursor = tool->cursor;
    if (!cursor_enter(cursor, '{'))
        return;
    for (str key; cursor_next_member(cursor, &key);) {
        if (!*section && str_is(key, "metadata")) {
            read_record(tool, metadata_fields);
            tool->process->pid = tool->values[SLOT_ID] ? tool->values[SLOT_ID] : -1;
        } else if (!*section && STR_IS_ANY(key, "strings", "buffer_records")) {
            read_section(tool, str_is(key, "strings") ? "strings" : "buffer_records");
        } else if (!str_is(key, "buffer_records")) {
            read_list(tool, section, key);
        } else if (cursor_enter(cursor, '[')) {
            for (int64_t kind = 0; cursor_next_element(cursor); kind++)
                read_kind(tool, kind);
        }
    }
}

static name_id resolve(struct tool *tool, struct map *map, uint32_t key, const char *noun)
{
    name_id name = map_get(map, key);
    if (name != MAP_ABSENT)
        return name;
    char text[32];
    snprintf(text, sizeof text, "(%s %u)", noun, key);
    return map_get_or_put(map, key, names_intern(tool->names, str_from(text)));
}

static void finish(struct tool *tool)
{
    VEC_EACH (op, &tool->process->ops) {
        if (op->kind == OP_KERNEL)
            op->name = resolve(tool, &tool->kernels, op->name, "kernel");
        op->device = (uint16_t)map_get_or_put(&tool->devices, op->device, op->device);
    }
    VEC_EACH (call, &tool->process->calls)
        call->name = resolve(tool, &tool->operations, call->name, "call");
    VEC_EACH (range, &tool->process->ranges)
        range->name = NAME_BITS(resolve(tool, &tool->markers, range->name, "range"));
    map_free(&tool->kernels);
    map_free(&tool->operations);
    map_free(&tool->markers);
    map_free(&tool->agents);
    map_free(&tool->devices);
    pattern_free(&tool->pattern);
}

static void read_processes(struct recording *recording, struct cursor *cursor)
{
    if (!cursor_enter(cursor, '['))
        return;
    while (cursor_next_element(cursor)) {
        struct tool tool = {.cursor = cursor,
                            .names = recording->names,
                            .process = gpu_process_create(cursor->file->path, PROFILER_ROCPROF)};
        VEC_PUSH(&recording->processes, tool.process);
        read_section(&tool, "");
        finish(&tool);
    }
}

bool rocprof_json_read(struct recording *recording, const struct walk_file *file,
                       struct error *error)
{
    size_t before = recording->processes.count;
    struct cursor cursor;
    cursor_open(&cursor, file);
    if (cursor_enter(&cursor, '{')) {
        for (str key; cursor_next_member(&cursor, &key);) {
            if (str_is(key, "rocprofiler-sdk-tool"))
                read_processes(recording, &cursor);
            else
                cursor_skip(&cursor);
        }
    }
    return cursor_close(&cursor, error) &&
           (recording->processes.count > before ||
            error_set(error, "its \"rocprofiler-sdk-tool\" is not a list of processes; record "
                             "again with `rocprofv3 --runtime-trace --output-format json`"));
}
