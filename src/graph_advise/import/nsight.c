// Reads the SQLite export of Nsight Systems. A table exists only if it has rows, and its columns
// vary with the version, so all but the times are optional. A global id holds the process in bits
// 24 to 47, and the thread below that. Correlation ids repeat across processes.
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/threads.h"
#include "common/formats/input.h"
#include "graph_advise/import/readers.h"

enum {
    MAX_COLUMNS = 12,
    THREAD_BITS = 24,
    ID_MASK = (1 << THREAD_BITS) - 1,
    MEMORY_PAGEABLE = 0,
    READ_VERSION_OFFSET = 19, // in a database's header; it is 2 in WAL mode
};

// The positions of the columns that `tables` selects. All but TARGET_INFO_GPU begin with these.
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
    KERNEL_SHORT_NAME,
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

enum {
    MODEL_DEVICE,
    MODEL_NAME,
};

// CUPTI's values of COPY_DIRECTION.
enum {
    HOST_TO_DEVICE = 1,
    DEVICE_TO_HOST = 2,
    DEVICE_TO_DEVICE = 8,
    PEER_TO_PEER = 10,
};

// A group is the tables that fill one list of a process. Each has its own thread and connection.
enum table_group {
    GROUP_OPS,
    GROUP_CALLS,
    GROUP_RANGES,
    GROUP_COUNT,
};

struct keyed_process {
    uint64_t key;
    struct gpu_process *process;
};

// The reader of one group.
struct nsight {
    const struct recording *recording;
    const char *path;
    sqlite3 *database;
    sqlite3_stmt *string_query, *row;
    struct map strings, process_indexes;
    VEC(struct keyed_process) processes;
    VEC(struct gpu_model) models;
    struct error error;
    bool failed;
};

static int64_t integer_at(const struct nsight *nsight, int column)
{
    return sqlite3_column_int64(nsight->row, column);
}

static bool is_null(const struct nsight *nsight, int column)
{
    return sqlite3_column_type(nsight->row, column) == SQLITE_NULL;
}

static str text_of(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return str_from(text_or(text, ""));
}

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

static str unchanged(str name)
{
    return name;
}

// Looks up the column's id in the table StringIds, and caches the result.
static name_id string_at(struct nsight *nsight, int column, str (*clean)(str name))
{
    uint64_t key = (uint64_t)integer_at(nsight, column) & INT64_MAX;
    if (!key && is_null(nsight, column))
        return names_intern(nsight->recording->names, STR(UNNAMED));
    name_id name = map_get(&nsight->strings, key);
    if (name != MAP_ABSENT)
        return name;
    sqlite3_bind_int64(nsight->string_query, 1, integer_at(nsight, column));
    str text = STR(UNNAMED);
    if (sqlite3_step(nsight->string_query) == SQLITE_ROW)
        text = clean(text_of(nsight->string_query, 0));
    name = names_intern(nsight->recording->names, text);
    sqlite3_reset(nsight->string_query);
    return map_get_or_put(&nsight->strings, key, name);
}

static struct gpu_process *process_for_key(struct nsight *nsight, uint64_t key)
{
    uint32_t index = map_get_or_put(&nsight->process_indexes, key, nsight->processes.count);
    if (index >= nsight->processes.count) {
        struct gpu_process *process = gpu_process_create(nsight->path, PROFILER_NSIGHT);
        if (key)
            process->pid = (int64_t)(key & ID_MASK);
        VEC_PUSH(&nsight->processes, (struct keyed_process){key, process});
    }
    return nsight->processes.items[index].process;
}

static struct gpu_process *process_of_row(struct nsight *nsight)
{
    return process_for_key(nsight, (uint64_t)integer_at(nsight, GLOBAL_ID) >> THREAD_BITS);
}

static struct gpu_op op_of(const struct nsight *nsight, enum op_kind kind)
{
    return (struct gpu_op){
        .start_ns = integer_at(nsight, START),
        .end_ns = integer_at(nsight, END),
        .device = (uint16_t)integer_at(nsight, OP_DEVICE),
        .stream = (uint32_t)integer_at(nsight, OP_STREAM),
        .correlation = (uint32_t)integer_at(nsight, OP_CORRELATION),
        .kind = (uint8_t)kind,
        .is_in_graph = kind == OP_REPLAY || integer_at(nsight, OP_GRAPH),
    };
}

static void read_kernel(struct nsight *nsight)
{
    struct gpu_op op = op_of(nsight, OP_KERNEL);
    int name_column = is_null(nsight, KERNEL_NAME) ? KERNEL_SHORT_NAME : KERNEL_NAME;
    op.name = string_at(nsight, name_column, unchanged);
    op.shape = hash_shape(integer_at(nsight, KERNEL_GRID_X), integer_at(nsight, KERNEL_GRID_Y),
                          integer_at(nsight, KERNEL_GRID_Z));
    gpu_process_add_op(process_of_row(nsight), op);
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

static bool is_pageable(const struct nsight *nsight, int column)
{
    return !is_null(nsight, column) && integer_at(nsight, column) == MEMORY_PAGEABLE;
}

static void read_copy(struct nsight *nsight)
{
    int64_t direction = integer_at(nsight, COPY_DIRECTION);
    struct gpu_op op = op_of(nsight, OP_COPY);
    op.name = names_intern(nsight->recording->names, str_from(copy_name(direction)));
    op.shape = hash_shape(integer_at(nsight, MEMORY_BYTES), 0, 0);
    op.is_to_host = direction == DEVICE_TO_HOST;
    op.is_pageable =
        is_pageable(nsight, COPY_SOURCE_KIND) || is_pageable(nsight, COPY_DESTINATION_KIND);
    gpu_process_add_op(process_of_row(nsight), op);
}

static void read_fill(struct nsight *nsight)
{
    struct gpu_op op = op_of(nsight, OP_FILL);
    op.name = names_intern(nsight->recording->names, STR("Memset"));
    op.shape = hash_shape(integer_at(nsight, MEMORY_BYTES), 0, 0);
    gpu_process_add_op(process_of_row(nsight), op);
}

static void read_replay(struct nsight *nsight)
{
    char name[40];
    snprintf(name, sizeof name, "Graph %lld", (long long)integer_at(nsight, OP_GRAPH));
    struct gpu_op op = op_of(nsight, OP_REPLAY);
    op.name = names_intern(nsight->recording->names, str_from(name));
    gpu_process_add_op(process_of_row(nsight), op);
}

static void read_call(struct nsight *nsight)
{
    struct host_call call = {
        .start_ns = integer_at(nsight, START),
        .end_ns = integer_at(nsight, END),
        .thread = (uint32_t)(integer_at(nsight, GLOBAL_ID) & ID_MASK),
        .name = string_at(nsight, HOST_NAME, without_version),
        .correlation = (uint32_t)integer_at(nsight, CALL_CORRELATION),
    };
    gpu_process_add_call(process_of_row(nsight), call);
}

static void read_range(struct nsight *nsight)
{
    if (is_null(nsight, END)) // an NVTX mark
        return;
    struct names *names = nsight->recording->names;
    name_id name = NAME_NONE;
    if (is_null(nsight, RANGE_TEXT))
        name = string_at(nsight, HOST_NAME, without_numbering);
    else
        name = names_intern(names, without_numbering(text_of(nsight->row, RANGE_TEXT)));
    bool is_operator = str_starts(names_text(names, name), "aten::");
    struct host_range range = {
        .start_ns = integer_at(nsight, START),
        .end_ns = integer_at(nsight, END),
        .thread = (uint32_t)(integer_at(nsight, GLOBAL_ID) & ID_MASK),
        .name = NAME_BITS(name),
        .kind = is_operator ? RANGE_OPERATOR : RANGE_ANNOTATION,
    };
    gpu_process_add_range(process_of_row(nsight), range);
}

static void read_model(struct nsight *nsight)
{
    uint16_t device = (uint16_t)integer_at(nsight, MODEL_DEVICE);
    name_id name = names_intern(nsight->recording->names, text_of(nsight->row, MODEL_NAME));
    VEC_PUSH(&nsight->models, (struct gpu_model){device, name});
}

#define OP_COLUMNS "start", "end", "globalPid", "deviceId", "streamId", "correlationId"

static const struct nsight_table {
    const char *name;
    enum table_group group;
    void (*read_row)(struct nsight *nsight);
    const char *columns[MAX_COLUMNS + 1];
} tables[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     GROUP_OPS,
     read_kernel,
     {OP_COLUMNS, "graphNodeId", "demangledName", "shortName", "gridX", "gridY", "gridZ"}},
    {"CUPTI_ACTIVITY_KIND_MEMCPY",
     GROUP_OPS,
     read_copy,
     {OP_COLUMNS, "graphNodeId", "bytes", "copyKind", "srcKind", "dstKind"}},
    {"CUPTI_ACTIVITY_KIND_MEMSET", GROUP_OPS, read_fill, {OP_COLUMNS, "graphNodeId", "bytes"}},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", GROUP_OPS, read_replay, {OP_COLUMNS, "graphId"}},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     GROUP_CALLS,
     read_call,
     {"start", "end", "globalTid", "nameId", "correlationId"}},
    {"NVTX_EVENTS", GROUP_RANGES, read_range, {"start", "end", "globalTid", "textId", "text"}},
    {"TARGET_INFO_GPU", GROUP_OPS, read_model, {"id", "name"}},
};

// Whether the table has the column; or, if `column` is null, whether the table exists.
static bool exists(const struct nsight *nsight, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(nsight->database, NULL, table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

static bool fail_with_sqlite_error(const struct nsight *nsight, struct error *error)
{
    if (sqlite3_errcode(nsight->database) == SQLITE_NOTADB)
        return error_set(error, "SQLite cannot open it; if it is compressed, decompress it first");
    return error_set(error, "%s; export it again with `nsys export --type sqlite`",
                     sqlite3_errmsg(nsight->database));
}

// A missing column is selected as NULL, except for the times, whose absence is an error.
static void build_query(const struct nsight *nsight, const struct nsight_table *table,
                        struct buffer *query)
{
    buffer_puts(query, "SELECT ");
    for (size_t i = 0; table->columns[i]; i++) {
        const char *column = table->columns[i];
        if (i)
            buffer_puts(query, ", ");
        if (!exists(nsight, table->name, column) && !STR_IS_ANY(str_from(column), "start", "end"))
            buffer_puts(query, "NULL AS ");
        buffer_printf(query, "[%s]", column);
    }
    buffer_printf(query, " FROM %s", table->name);
}

static bool read_table(struct nsight *nsight, const struct nsight_table *table, struct error *error)
{
    if (!exists(nsight, table->name, NULL))
        return true;
    struct buffer query = {0};
    build_query(nsight, table, &query);
    int status =
        sqlite3_prepare_v2(nsight->database, query.data, (int)query.length, &nsight->row, NULL);
    buffer_free(&query);
    if (status != SQLITE_OK)
        return fail_with_sqlite_error(nsight, error);
    for (status = sqlite3_step(nsight->row); status == SQLITE_ROW;
         status = sqlite3_step(nsight->row))
        table->read_row(nsight);
    if (status != SQLITE_DONE)
        fail_with_sqlite_error(nsight, error);
    sqlite3_finalize(nsight->row);
    return status == SQLITE_DONE;
}

static bool fail_for_other_schema(const struct nsight *nsight, struct error *error)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(nsight->database, "SELECT 1 FROM sqlite_master WHERE name LIKE 'rocpd%'", -1,
                       &query, NULL);
    bool is_rocpd = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    if (is_rocpd)
        return error_set(
            error,
            "this is a rocpd database; run `rocpd convert -i %s --output-format csv` "
            "and pass the resulting folder, or record with `rocprofv3 --output-format json`",
            nsight->path);
    return error_set(error, "this SQLite database is not an Nsight Systems export (it has no "
                            "StringIds table); " SUPPORTED_PROFILES);
}

static bool is_in_wal_mode(const char *path)
{
    char head[READ_VERSION_OFFSET + 1] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_read = fread(head, sizeof head, 1, file) == 1;
    fclose(file);
    return is_read && head[READ_VERSION_OFFSET] == 2;
}

// To read a database in WAL mode, SQLite creates two files beside it and leaves them there.
// "immutable" prevents that, but would ignore the records in an existing log.
static const char *uri_of(const char *path, struct arena *arena)
{
    struct buffer uri = {0};
    path = path_resolve(arena, path);
    buffer_puts(&uri, path[0] == '/' ? "file://" : "file:");
    for (const char *c = path; *c; c++) {
        if (strchr("%?#", *c))
            buffer_printf(&uri, "%%%02X", *c);
        else
            buffer_putc(&uri, *c);
    }
    if (is_in_wal_mode(path) && !file_exists(arena_printf(arena, "%s-wal", path)))
        buffer_puts(&uri, "?immutable=1");
    return buffer_finish(&uri, arena);
}

static bool open_export(struct nsight *nsight, struct error *error)
{
    struct arena arena = {0};
    int status =
        sqlite3_open_v2(uri_of(nsight->path, &arena), &nsight->database,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, NULL);
    arena_free(&arena);
    if (status != SQLITE_OK)
        return fail_with_sqlite_error(nsight, error);
    sqlite3 *database = nsight->database;
    // A view with a table's name could run for ever.
    if (sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) != SQLITE_OK)
        return fail_with_sqlite_error(nsight, error);
    // SQLite checks the file only at the first query.
    if (sqlite3_exec(database, "SELECT count(*) FROM sqlite_master", NULL, NULL, NULL) != SQLITE_OK)
        return fail_with_sqlite_error(nsight, error);
    if (!exists(nsight, "StringIds", NULL))
        return fail_for_other_schema(nsight, error);
    const char *query = "SELECT value FROM StringIds WHERE id = ?";
    if (sqlite3_prepare_v2(database, query, -1, &nsight->string_query, NULL) != SQLITE_OK)
        return fail_with_sqlite_error(nsight, error);
    return true;
}

static bool read_group(struct nsight *nsight, enum table_group group, struct error *error)
{
    if (!open_export(nsight, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i].group == group && !read_table(nsight, &tables[i], error))
            return false;
    return true;
}

struct nsight_job {
    struct nsight readers[GROUP_COUNT];
    atomic_int next;
};

static void run_worker(void *context)
{
    struct nsight_job *job = context;
    for (;;) {
        int group = atomic_fetch_add(&job->next, 1);
        if (group >= GROUP_COUNT)
            return;
        struct nsight *nsight = &job->readers[group];
        nsight->failed = !read_group(nsight, (enum table_group)group, &nsight->error);
        sqlite3_finalize(nsight->string_query);
        sqlite3_close(nsight->database);
    }
}

// Moves the calls or the ranges to the processes of GROUP_OPS.
static void merge_group(struct nsight_job *job, enum table_group group)
{
    VEC_EACH (from, &job->readers[group].processes) {
        struct gpu_process *to = process_for_key(&job->readers[GROUP_OPS], from->key);
        to->untimed_records += from->process->untimed_records;
        if (group == GROUP_CALLS)
            to->calls = from->process->calls;
        else
            to->ranges = from->process->ranges;
        free(from->process);
    }
}

bool nsight_read(struct recording *recording, const struct walk_file *file, struct error *error)
{
    struct nsight_job job = {0};
    struct nsight *first = &job.readers[GROUP_OPS];
    for (int group = 0; group < GROUP_COUNT; group++)
        job.readers[group] = (struct nsight){.recording = recording, .path = file->path};
    struct stat before = {0}, after = {0};
    stat(file->path, &before);
    threads_run(MIN(recording->threads, GROUP_COUNT), run_worker, &job);
    merge_group(&job, GROUP_CALLS);
    merge_group(&job, GROUP_RANGES);
    if (!first->processes.count)
        process_for_key(first, 0);
    VEC_EACH (each, &first->processes) {
        VEC_EACH (model, &first->models)
            VEC_PUSH(&each->process->models, *model);
        VEC_PUSH(&recording->processes, each->process);
    }

    // SQLite's locks do not keep out `cp` or a download.
    stat(file->path, &after);
    bool failed = file_was_changed(&before, &after);
    if (failed)
        error_set(error, INPUT_CHANGED);
    for (struct nsight *nsight = first; nsight < first + GROUP_COUNT; nsight++) {
        if (nsight->failed && !failed) {
            *error = nsight->error;
            failed = true;
        }
        map_free(&nsight->strings);
        map_free(&nsight->process_indexes);
        VEC_FREE(&nsight->processes);
        VEC_FREE(&nsight->models);
    }
    return !failed;
}
