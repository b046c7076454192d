// Nsight Systems' SQLite export. A table is there only if it has rows, and its columns vary with
// the version, so all but the times are optional. A global id holds the process in bits 24 to 47,
// and the thread below that. Correlation ids repeat across processes.
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/threads.h"
#include "graph_advise/import/readers.h"

enum {
    MAX_COLUMNS = 12,
    THREAD_BITS = 24,
    ID_MASK = (1 << THREAD_BITS) - 1,
    MEMORY_PAGEABLE = 0,
    WAL_MARK_OFFSET = 19, // in a database's header
};

// Every table's first three columns, those that follow for the GPU's, and those for the host's.
enum {
    START,
    END,
    OWNER,
};
enum {
    OP_DEVICE = OWNER + 1,
    OP_STREAM,
    OP_CORRELATION,
    OP_GRAPH,
    OP_OWN,
};
enum {
    HOST_NAME = OWNER + 1,
    HOST_OWN,
};

// The tables that fill one list of a process. Each is read on a thread and a connection of its own.
enum lane {
    LANE_OPS,
    LANE_CALLS,
    LANE_RANGES,
    LANE_COUNT,
};

struct owner {
    uint64_t key;
    struct gpu_process *process;
};

struct nsight {
    const struct recording *recording;
    const char *path;
    sqlite3 *database;
    sqlite3_stmt *string_query, *row;
    struct map strings, owner_ids;
    VEC(struct owner) owners;
    VEC(struct gpu_model) models;
    struct error error;
    bool failed;
};

static int64_t number(const struct nsight *nsight, int column)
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
    return str_from(text ? text : "");
}

// "cudaLaunchKernel_v7000" is cudaLaunchKernel.
static str without_version(str name)
{
    size_t at = str_find_last(name, "_v");
    int64_t version = 0;
    return at != STR_NOT_FOUND && str_to_count(str_drop(name, at + 2), &version)
               ? str_take(name, at)
               : name;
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

static name_id string_at(struct nsight *nsight, int column, str (*clean)(str name))
{
    uint64_t key = (uint64_t)number(nsight, column) & INT64_MAX;
    if (!key && is_null(nsight, column))
        return names_intern(nsight->recording->names, STR(UNNAMED));
    name_id name = map_get(&nsight->strings, key);
    if (name != MAP_ABSENT)
        return name;
    sqlite3_bind_int64(nsight->string_query, 1, number(nsight, column));
    bool is_found = sqlite3_step(nsight->string_query) == SQLITE_ROW;
    name = names_intern(nsight->recording->names,
                        is_found ? clean(text_of(nsight->string_query, 0)) : STR(UNNAMED));
    sqlite3_reset(nsight->string_query);
    return map_get_or_put(&nsight->strings, key, name);
}

static struct gpu_process *process_with(struct nsight *nsight, uint64_t key)
{
    uint32_t index = map_get_or_put(&nsight->owner_ids, key, nsight->owners.count);
    if (index >= nsight->owners.count) {
        VEC_PUSH(&nsight->owners,
                 (struct owner){key, gpu_process_create(nsight->path, PROFILER_NSIGHT)});
        nsight->owners.items[index].process->pid = key ? (int64_t)(key & ID_MASK) : -1;
    }
    return nsight->owners.items[index].process;
}

static struct gpu_process *owner(struct nsight *nsight)
{
    return process_with(nsight, (uint64_t)number(nsight, OWNER) >> THREAD_BITS);
}

static struct gpu_op op_of(const struct nsight *nsight, enum op_kind kind)
{
    return (struct gpu_op){
        .start_ns = number(nsight, START),
        .end_ns = number(nsight, END),
        .device = (uint16_t)number(nsight, OP_DEVICE),
        .stream = (uint32_t)number(nsight, OP_STREAM),
        .correlation = (uint32_t)number(nsight, OP_CORRELATION),
        .kind = (uint8_t)kind,
        .is_in_graph = kind == OP_REPLAY || number(nsight, OP_GRAPH),
    };
}

static void take_kernel(struct nsight *nsight)
{
    struct gpu_op op = op_of(nsight, OP_KERNEL);
    op.name = string_at(nsight, is_null(nsight, OP_OWN) ? OP_OWN + 1 : OP_OWN, unchanged);
    op.shape = shape_of(number(nsight, OP_OWN + 2), number(nsight, OP_OWN + 3),
                        number(nsight, OP_OWN + 4));
    gpu_process_add_op(owner(nsight), op);
}

static void take_copy(struct nsight *nsight)
{
    static const char *const directions[] = {
        [1] = "Memcpy HtoD", [2] = "Memcpy DtoH", [8] = "Memcpy DtoD", [10] = "Memcpy PtoP"};
    uint64_t direction = (uint64_t)number(nsight, OP_OWN + 1);
    const char *name = direction < COUNT_OF(directions) ? directions[direction] : NULL;
    struct gpu_op op = op_of(nsight, OP_COPY);
    op.name = names_intern(nsight->recording->names, str_from(name ? name : "Memcpy"));
    op.shape = shape_of(number(nsight, OP_OWN), 0, 0);
    op.is_to_host = direction == 2;
    for (int side = OP_OWN + 2; side <= OP_OWN + 3; side++)
        op.is_pageable |= !is_null(nsight, side) && number(nsight, side) == MEMORY_PAGEABLE;
    gpu_process_add_op(owner(nsight), op);
}

static void take_fill(struct nsight *nsight)
{
    struct gpu_op op = op_of(nsight, OP_FILL);
    op.name = names_intern(nsight->recording->names, STR("Memset"));
    op.shape = shape_of(number(nsight, OP_OWN), 0, 0);
    gpu_process_add_op(owner(nsight), op);
}

static void take_replay(struct nsight *nsight)
{
    char name[40];
    snprintf(name, sizeof name, "Graph %lld", (long long)number(nsight, OP_GRAPH));
    struct gpu_op op = op_of(nsight, OP_REPLAY);
    op.name = names_intern(nsight->recording->names, str_from(name));
    gpu_process_add_op(owner(nsight), op);
}

static void take_call(struct nsight *nsight)
{
    gpu_process_add_call(owner(nsight), (struct host_call){
                                            .start_ns = number(nsight, START),
                                            .end_ns = number(nsight, END),
                                            .thread = (uint32_t)(number(nsight, OWNER) & ID_MASK),
                                            .name = string_at(nsight, HOST_NAME, without_version),
                                            .correlation = (uint32_t)number(nsight, HOST_OWN),
                                        });
}

// A mark has no end.
static void take_range(struct nsight *nsight)
{
    if (is_null(nsight, END))
        return;
    struct names *names = nsight->recording->names;
    name_id name = is_null(nsight, HOST_OWN)
                       ? string_at(nsight, HOST_NAME, without_numbering)
                       : names_intern(names, without_numbering(text_of(nsight->row, HOST_OWN)));
    bool is_operator = str_starts(names_text(names, name), "aten::");
    gpu_process_add_range(owner(nsight),
                          (struct host_range){number(nsight, START), number(nsight, END),
                                              (uint32_t)(number(nsight, OWNER) & ID_MASK),
                                              NAME_BITS(name),
                                              is_operator ? RANGE_OPERATOR : RANGE_ANNOTATION});
}

static void take_model(struct nsight *nsight)
{
    VEC_PUSH(&nsight->models,
             (struct gpu_model){(uint16_t)number(nsight, 0),
                                names_intern(nsight->recording->names, text_of(nsight->row, 1))});
}

#define OP_COLUMNS "start", "end", "globalPid", "deviceId", "streamId", "correlationId"

static const struct source {
    const char *table;
    enum lane lane;
    void (*take)(struct nsight *nsight);
    const char *columns[MAX_COLUMNS + 1];
} sources[] = {
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     LANE_OPS,
     take_kernel,
     {OP_COLUMNS, "graphNodeId", "demangledName", "shortName", "gridX", "gridY", "gridZ"}},
    {"CUPTI_ACTIVITY_KIND_MEMCPY",
     LANE_OPS,
     take_copy,
     {OP_COLUMNS, "graphNodeId", "bytes", "copyKind", "srcKind", "dstKind"}},
    {"CUPTI_ACTIVITY_KIND_MEMSET", LANE_OPS, take_fill, {OP_COLUMNS, "graphNodeId", "bytes"}},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", LANE_OPS, take_replay, {OP_COLUMNS, "graphId"}},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     LANE_CALLS,
     take_call,
     {"start", "end", "globalTid", "nameId", "correlationId"}},
    {"NVTX_EVENTS", LANE_RANGES, take_range, {"start", "end", "globalTid", "textId", "text"}},
    {"TARGET_INFO_GPU", LANE_OPS, take_model, {"id", "name"}},
};

// With no column, whether the table is there.
static bool has(const struct nsight *nsight, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(nsight->database, NULL, table, column, NULL, NULL, NULL,
                                         NULL, NULL) == SQLITE_OK;
}

static bool fail(const struct nsight *nsight, struct error *error)
{
    if (sqlite3_errcode(nsight->database) == SQLITE_NOTADB)
        return error_set(error, "SQLite cannot open it; if it is compressed, unpack it first");
    return error_set(error, "%s; export it again with `nsys export --type sqlite`",
                     sqlite3_errmsg(nsight->database));
}

static bool read_source(struct nsight *nsight, const struct source *source, struct error *error)
{
    if (!has(nsight, source->table, NULL))
        return true;
    struct buffer query = {0};
    for (size_t i = 0; source->columns[i]; i++) {
        bool is_wanted = has(nsight, source->table, source->columns[i]) ||
                         STR_IS_ANY(str_from(source->columns[i]), "start", "end");
        buffer_puts(&query, i ? ", " : "SELECT ");
        buffer_printf(&query, is_wanted ? "[%s]" : "NULL AS [%s]", source->columns[i]);
    }
    buffer_printf(&query, " FROM %s", source->table);
    int status =
        sqlite3_prepare_v2(nsight->database, query.data, (int)query.length, &nsight->row, NULL);
    if (status == SQLITE_OK)
        while ((status = sqlite3_step(nsight->row)) == SQLITE_ROW)
            source->take(nsight);
    bool ok = status == SQLITE_DONE || fail(nsight, error);
    sqlite3_finalize(nsight->row);
    buffer_free(&query);
    return ok;
}

static bool explain_schema(const struct nsight *nsight, struct error *error)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(nsight->database, "SELECT 1 FROM sqlite_master WHERE name LIKE 'rocpd%'", -1,
                       &query, NULL);
    bool is_rocpd = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    if (is_rocpd)
        return error_set(error,
                         "this is a rocpd database; run `rocpd convert -i %s --output-format csv` "
                         "and name the folder, or give rocprofv3 `--output-format json`",
                         nsight->path);
    return error_set(error, "this SQLite database has no table StringIds, and so is no export of "
                            "Nsight Systems; " PROFILES_READ);
}

static bool is_in_wal_mode(const char *path)
{
    char head[WAL_MARK_OFFSET + 1] = "";
    FILE *file = fopen(path, "re");
    bool is_read = file && fread(head, sizeof head, 1, file);
    if (file)
        fclose(file);
    return is_read && head[WAL_MARK_OFFSET] == 2;
}

// To read a database in WAL mode, SQLite makes two files beside it and leaves them there. That is
// needed only if a log is there already, with what the database itself lacks.
static const char *address_of(const char *path, struct arena *arena)
{
    struct buffer address = {0};
    path = path_resolve(arena, path);
    buffer_puts(&address, path[0] == '/' ? "file://" : "file:");
    for (const char *c = path; *c; c++)
        buffer_printf(&address, strchr("%?#", *c) ? "%%%02X" : "%c", *c);
    if (is_in_wal_mode(path) && !file_exists(arena_printf(arena, "%s-wal", path)))
        buffer_puts(&address, "?immutable=1");
    return buffer_finish(&address, arena);
}

// A view in the place of a table could run for ever.
static bool open_export(struct nsight *nsight, struct arena *arena, struct error *error)
{
    if (sqlite3_open_v2(address_of(nsight->path, arena), &nsight->database,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, NULL) ||
        sqlite3_db_config(nsight->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) ||
        sqlite3_exec(nsight->database, "SELECT count(*) FROM sqlite_master", NULL, NULL, NULL))
        return fail(nsight, error);
    if (!has(nsight, "StringIds", NULL))
        return explain_schema(nsight, error);
    return !sqlite3_prepare_v2(nsight->database, "SELECT value FROM StringIds WHERE id = ?", -1,
                               &nsight->string_query, NULL) ||
           fail(nsight, error);
}

struct lanes {
    struct nsight each[LANE_COUNT];
    atomic_int next;
};

static void read_lanes(void *context)
{
    struct lanes *lanes = context;
    for (int lane; (lane = atomic_fetch_add(&lanes->next, 1)) < LANE_COUNT;) {
        struct nsight *nsight = &lanes->each[lane];
        struct arena arena = {0};
        nsight->failed = !open_export(nsight, &arena, &nsight->error);
        for (size_t i = 0; !nsight->failed && i < COUNT_OF(sources); i++)
            nsight->failed =
                (int)sources[i].lane == lane && !read_source(nsight, &sources[i], &nsight->error);
        sqlite3_finalize(nsight->string_query);
        sqlite3_close(nsight->database);
        arena_free(&arena);
    }
}

// Moves the list that a lane of the host has filled to the processes of the first.
static void join_lane(struct lanes *lanes, enum lane lane)
{
    VEC_EACH (from, &lanes->each[lane].owners) {
        struct gpu_process *to = process_with(&lanes->each[LANE_OPS], from->key);
        to->untimed += from->process->untimed;
        if (lane == LANE_CALLS)
            to->calls = from->process->calls;
        else
            to->ranges = from->process->ranges;
        free(from->process);
    }
}

bool nsight_read(struct recording *recording, const struct walk_file *file, struct error *error)
{
    struct lanes lanes = {0};
    struct nsight *first = &lanes.each[LANE_OPS];
    for (int lane = 0; lane < LANE_COUNT; lane++)
        lanes.each[lane] = (struct nsight){.recording = recording, .path = file->path};
    struct stat before = {0}, after = {0};
    stat(file->path, &before);
    threads_run(MIN(recording->threads, LANE_COUNT), read_lanes, &lanes);
    join_lane(&lanes, LANE_CALLS);
    join_lane(&lanes, LANE_RANGES);
    if (!first->owners.count)
        process_with(first, 0);
    VEC_EACH (each, &first->owners) {
        VEC_EACH (model, &first->models)
            VEC_PUSH(&each->process->models, *model);
        VEC_PUSH(&recording->processes, each->process);
    }

    // SQLite's locks do not keep out `cp` or a download.
    stat(file->path, &after);
    bool ok =
        !file_was_changed(&before, &after) || error_set(error, "changed while it was being read");
    for (struct nsight *nsight = first; nsight < first + LANE_COUNT; nsight++) {
        ok = ok && (!nsight->failed || error_set(error, "%s", nsight->error.message));
        map_free(&nsight->strings);
        map_free(&nsight->owner_ids);
        VEC_FREE(&nsight->owners);
        VEC_FREE(&nsight->models);
    }
    return ok;
}
