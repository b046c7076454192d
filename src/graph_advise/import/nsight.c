// Reads the SQLite export of Nsight Systems. A table exists only if it has rows, and its columns
// vary with the version, so all but the times are optional. A global id holds the process in bits
// 24 to 47, and the thread below that. Correlation ids repeat across processes.
#include <stdio.h>

#include "graph_advise/import/database.h"

enum {
    THREAD_BITS = 24,
    ID_MASK = (1 << THREAD_BITS) - 1,
    MEMORY_PAGEABLE = 0,
};

// The positions of the columns that `tables` selects. All begin with these.
enum {
    START,
    END,
    GLOBAL_ID,
};

// A GPU operation continues with these, and then with those of its kind.
enum {
    OP_DEVICE = GLOBAL_ID + 1,
    OP_STREAM,
    OP_CORRELATION,
    OP_GRAPH,
};
enum {
    KERNEL_NAME = OP_GRAPH + 1,
    KERNEL_GRID_X,
    KERNEL_GRID_Y,
    KERNEL_GRID_Z,
};
enum {
    MEMORY_BYTES = OP_GRAPH + 1, // of a copy or a fill
    COPY_DIRECTION,
    COPY_SOURCE_KIND,
    COPY_DESTINATION_KIND,
};

// A call or a range continues with its name's id, and one column of its own.
enum {
    HOST_NAME = GLOBAL_ID + 1,
    CALL_CORRELATION = HOST_NAME + 1,
    RANGE_TEXT = HOST_NAME + 1,
};

// CUPTI's values of COPY_DIRECTION.
enum {
    HOST_TO_DEVICE = 1,
    DEVICE_TO_HOST = 2,
    DEVICE_TO_DEVICE = 8,
    PEER_TO_PEER = 10,
};

// "cudaLaunchKernel_v7000" is cudaLaunchKernel.
static str without_version(str name)
{
    size_t at = str_find_last(name, "_v");
    int64_t version = 0;
    if (at != STR_NOT_FOUND && str_to_count(str_drop(name, at + 2), &version))
        return str_take(name, at);
    return name;
}

// PyTorch's emit_nvtx numbers every range: "aten::item, op_id = 317127".
static str without_numbering(str name)
{
    for (str rest = name; rest.length;) {
        str part = str_next(&rest, ',');
        if (str_starts(rest, " op_id = ") || str_starts(rest, " seq = "))
            return str_take(name, (size_t)(part.data - name.data) + part.length);
    }
    return name;
}

static struct gpu_op *begin_op(const struct database_row *row, enum op_kind kind,
                               struct gpu_record *record)
{
    record->kind = RECORD_OP;
    record->process = (uint64_t)row_integer(row, GLOBAL_ID) >> THREAD_BITS;
    record->op = (struct gpu_op){
        .start_ns = row_integer(row, START),
        .end_ns = row_integer(row, END),
        .device = (uint16_t)row_integer(row, OP_DEVICE),
        .stream = (uint32_t)row_integer(row, OP_STREAM),
        .correlation = (uint32_t)row_integer(row, OP_CORRELATION),
        .kind = (uint8_t)kind,
        .is_in_graph = kind == OP_REPLAY || row_integer(row, OP_GRAPH),
    };
    return &record->op;
}

static bool convert_kernel(const struct database_row *row, struct gpu_record *record)
{
    struct gpu_op *op = begin_op(row, OP_KERNEL, record);
    op->name = row_name(row, KERNEL_NAME);
    op->shape = hash_shape(row_integer(row, KERNEL_GRID_X), row_integer(row, KERNEL_GRID_Y),
                           row_integer(row, KERNEL_GRID_Z));
    return true;
}

static const char *copy_name(int64_t direction)
{
    switch (direction) {
    case HOST_TO_DEVICE:
        return "Memcpy HtoD";
    case DEVICE_TO_HOST:
        return "Memcpy DtoH";
    case DEVICE_TO_DEVICE:
        return "Memcpy DtoD";
    case PEER_TO_PEER:
        return "Memcpy PtoP";
    default:
        return "Memcpy";
    }
}

static bool is_pageable(const struct database_row *row, int column)
{
    return !row_is_null(row, column) && row_integer(row, column) == MEMORY_PAGEABLE;
}

static bool convert_copy(const struct database_row *row, struct gpu_record *record)
{
    int64_t direction = row_integer(row, COPY_DIRECTION);
    struct gpu_op *op = begin_op(row, OP_COPY, record);
    op->name = names_intern(row->names, str_from(copy_name(direction)));
    op->shape = hash_shape(row_integer(row, MEMORY_BYTES), 0, 0);
    op->is_to_host = direction == DEVICE_TO_HOST;
    op->is_pageable = is_pageable(row, COPY_SOURCE_KIND) || is_pageable(row, COPY_DESTINATION_KIND);
    return true;
}

static bool convert_fill(const struct database_row *row, struct gpu_record *record)
{
    struct gpu_op *op = begin_op(row, OP_FILL, record);
    op->name = names_intern(row->names, STR("Memset"));
    op->shape = hash_shape(row_integer(row, MEMORY_BYTES), 0, 0);
    return true;
}

static bool convert_replay(const struct database_row *row, struct gpu_record *record)
{
    char name[40];
    snprintf(name, sizeof name, "Graph %lld", (long long)row_integer(row, OP_GRAPH));
    begin_op(row, OP_REPLAY, record)->name = names_intern(row->names, str_from(name));
    return true;
}

static bool convert_call(const struct database_row *row, struct gpu_record *record)
{
    uint64_t id = (uint64_t)row_integer(row, GLOBAL_ID);
    record->kind = RECORD_CALL;
    record->process = id >> THREAD_BITS;
    record->call = (struct host_call){
        .start_ns = row_integer(row, START),
        .end_ns = row_integer(row, END),
        .thread = id & ID_MASK,
        .name = row_name(row, HOST_NAME),
        .correlation = (uint32_t)row_integer(row, CALL_CORRELATION),
    };
    return true;
}

static bool convert_range(const struct database_row *row, struct gpu_record *record)
{
    if (row_is_null(row, END)) // an NVTX mark
        return false;
    uint64_t id = (uint64_t)row_integer(row, GLOBAL_ID);
    name_id name = row_name(row, row_is_null(row, RANGE_TEXT) ? HOST_NAME : RANGE_TEXT);
    bool is_operator = str_starts(names_text(row->names, name), "aten::");
    record->kind = RECORD_RANGE;
    record->process = id >> THREAD_BITS;
    record->range = (struct host_range){
        .start_ns = row_integer(row, START),
        .end_ns = row_integer(row, END),
        .thread = id & ID_MASK,
        .name = NAME_BITS(name),
        .kind = is_operator ? RANGE_OPERATOR : RANGE_ANNOTATION,
    };
    return true;
}

#define KERNELS "CUPTI_ACTIVITY_KIND_KERNEL"
#define OP_COLUMNS "start", "end", "globalPid", "deviceId", "streamId", "correlationId"

static const struct nsight_table {
    const char *name;
    bool (*convert)(const struct database_row *row, struct gpu_record *record);
    str (*clean_name)(str name);
    const char *columns[MAX_SELECTED_COLUMNS + 1];
} tables[] = {
    {KERNELS,
     convert_kernel,
     NULL,
     {OP_COLUMNS, "graphNodeId", "demangledName", "gridX", "gridY", "gridZ"}},
    {"CUPTI_ACTIVITY_KIND_MEMCPY",
     convert_copy,
     NULL,
     {OP_COLUMNS, "graphNodeId", "bytes", "copyKind", "srcKind", "dstKind"}},
    {"CUPTI_ACTIVITY_KIND_MEMSET", convert_fill, NULL, {OP_COLUMNS, "graphNodeId", "bytes"}},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", convert_replay, NULL, {OP_COLUMNS, "graphId"}},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     convert_call,
     without_version,
     {"start", "end", "globalTid", "nameId", "correlationId"}},
    {"NVTX_EVENTS",
     convert_range,
     without_numbering,
     {"start", "end", "globalTid", "textId", "text"}},
};

static bool read_table(struct database *database, struct nsight_table table, struct error *error)
{
    if (!database_has(database, table.name, NULL))
        return true;
    if (table.convert == convert_kernel && !database_has(database, KERNELS, "demangledName"))
        table.columns[KERNEL_NAME] = "shortName";
    struct table_scan scan = {.table = table.name,
                              .columns = database_columns(database, table.name, table.columns),
                              .name_query = "SELECT value FROM StringIds WHERE id = ?",
                              .clean_name = table.clean_name,
                              .plain_columns = table.columns,
                              .text_column = "text",
                              .convert = table.convert};
    return database_scan(database, &scan, error);
}

static void describe_process(struct database *database, struct gpu_process *process)
{
    if (process->key)
        process->pid = (int64_t)(process->key & ID_MASK);
    sqlite3_stmt *query = database_query(database, "SELECT id, name FROM TARGET_INFO_GPU");
    while (sqlite3_step(query) == SQLITE_ROW)
        gpu_process_add_model(process, sqlite3_column_int64(query, 0), 0,
                              names_intern(database->recording->names, database_text(query, 1)));
    sqlite3_finalize(query);
}

bool nsight_recognizes(struct database *database)
{
    return database_has(database, "StringIds", NULL);
}

bool nsight_read(struct database *database, struct error *error)
{
    struct recording *recording = database->recording;
    size_t first = recording->processes.count;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!read_table(database, tables[i], error))
            return false;
    if (recording->processes.count == first)
        database_process(database, 0);
    for (size_t i = first; i < recording->processes.count; i++)
        describe_process(database, recording->processes.items[i]);
    return true;
}
