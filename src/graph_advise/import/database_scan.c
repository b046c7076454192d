// Scans a table on all cores. Each thread has its own connection. Rows are the arguments of an
// aggregate function, which spares a return from SQLite's machine for each row and a call for each
// column. Where it can, a thread reads the table's pages itself instead.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/path.h"
#include "graph_advise/import/database.h"
#include "graph_advise/import/pipeline.h"

enum {
    KEYS_IN_RANGE = 8192,
    MIN_BYTES_IN_RANGE = 32 << 10, // bounds the number of ranges if the keys are sparse
    RECENT_TEXTS = 256,
};

struct scan_job {
    struct database *database;
    const struct table_scan *scan;
    const char *sql;
    struct stored_table stored; // `fd` is -1 if only SQLite can read it
    int64_t next_key, last_key;
    uint64_t range_length; // less one
    bool is_taken;         // the last range
    struct error *error;
};

struct scan_worker {
    const struct scan_job *job;
    sqlite3 *connection;
    sqlite3_stmt *query, *name_query;
    int64_t budget, first_key, last_key;
    struct page_reader pages;
    struct map names;                   // by their ids
    name_id recent_names[RECENT_TEXTS]; // by a hash of their texts; it spares a lock
    char digits[24];
    record_list records;
    bool has_failed;
};

str row_text(const struct database_row *row, int column)
{
    const struct column_value *value = &row->values[column];
    if (value->type == COLUMN_IS_TEXT)
        return value->text;
    if (value->type == COLUMN_IS_NULL)
        return STR("");
    snprintf(row->worker->digits, sizeof row->worker->digits, "%lld", (long long)value->integer);
    return str_from(row->worker->digits);
}

static name_id intern_name(const struct database_row *row, str text)
{
    const struct table_scan *scan = row->worker->job->scan;
    if (scan->clean_name)
        text = scan->clean_name(text);
    if (!text.length)
        text = STR(UNNAMED);
    name_id *recent = &row->worker->recent_names[hash_key(text) % RECENT_TEXTS];
    if (!str_equal(names_text(row->names, *recent), text))
        *recent = names_intern(row->names, text);
    return *recent;
}

name_id row_name(const struct database_row *row, int column)
{
    if (row->values[column].type != COLUMN_IS_INTEGER)
        return intern_name(row, row_text(row, column));
    struct scan_worker *worker = row->worker;
    int64_t id = row_integer(row, column);
    name_id name = map_get(&worker->names, (uint64_t)id & INT64_MAX);
    if (name != MAP_ABSENT)
        return name;
    sqlite3_bind_int64(worker->name_query, 1, id);
    sqlite3_step(worker->name_query);
    name = intern_name(row, database_text(worker->name_query, 0));
    sqlite3_reset(worker->name_query);
    return map_get_or_put(&worker->names, (uint64_t)id & INT64_MAX, name);
}

static void convert_row(void *context, const struct column_value *values)
{
    struct scan_worker *worker = context;
    const struct table_scan *scan = worker->job->scan;
    struct database_row row = {values, worker->job->database->recording->names, worker};
    VEC_RESERVE(&worker->records, worker->records.count + 1);
    struct gpu_record *record = &worker->records.items[worker->records.count];
    record->process = scan->process;
    if (scan->convert(&row, record))
        worker->records.count++;
}

static void convert_sqlite_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    struct column_value values[MAX_SELECTED_COLUMNS];
    for (int i = 0; i < MIN(count, MAX_SELECTED_COLUMNS); i++) {
        int type = sqlite3_value_type(arguments[i]);
        values[i].type = type == SQLITE_NULL ? COLUMN_IS_NULL : COLUMN_IS_INTEGER;
        values[i].integer = sqlite3_value_int64(arguments[i]);
        if (type != SQLITE_NULL && type != SQLITE_INTEGER) {
            values[i].type = COLUMN_IS_TEXT;
            values[i].text = str_from(text_or((const char *)sqlite3_value_text(arguments[i]), ""));
        }
    }
    convert_row(sqlite3_user_data(context), values);
}

static void end_rows(sqlite3_context *context)
{
    sqlite3_result_null(context);
}

static bool prepare_worker(struct scan_worker *worker)
{
    const struct scan_job *job = worker->job;
    if (!database_connect(job->database, &worker->connection, &worker->budget))
        return false;
    sqlite3_create_function(worker->connection, "convert_row", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            worker, NULL, convert_sqlite_row, end_rows);
    sqlite3_prepare_v2(worker->connection, text_or(job->scan->name_query, "SELECT ?"), -1,
                       &worker->name_query, NULL);
    if (!worker->name_query)
        return false;
    return sqlite3_prepare_v2(worker->connection, job->sql, -1, &worker->query, NULL) == SQLITE_OK;
}

static bool take_range(void *context, void *state)
{
    struct scan_job *job = context;
    struct scan_worker *worker = state;
    if (job->is_taken)
        return false;
    worker->job = job;
    worker->first_key = job->next_key;
    worker->last_key = job->last_key;
    job->is_taken = (uint64_t)job->last_key - (uint64_t)job->next_key <= job->range_length;
    if (!job->is_taken) {
        worker->last_key = (int64_t)((uint64_t)job->next_key + job->range_length);
        job->next_key = worker->last_key + 1;
    }
    return true;
}

static void convert_range(void *context, void *state)
{
    const struct scan_job *job = context;
    struct scan_worker *worker = state;
    worker->records.count = 0;
    if (!worker->connection)
        worker->has_failed = !prepare_worker(worker);
    if (worker->has_failed)
        return;
    const struct row_range range = {worker->first_key, worker->last_key, convert_row, worker};
    if (job->stored.fd >= 0 && table_pages_read(&worker->pages, &job->stored, &range))
        return;
    worker->records.count = 0;
    sqlite3_bind_int64(worker->query, 1, worker->first_key);
    sqlite3_bind_int64(worker->query, 2, worker->last_key);
    sqlite3_step(worker->query);
    worker->has_failed = sqlite3_reset(worker->query) != SQLITE_OK;
}

static bool deliver_range(void *context, void *state)
{
    struct scan_job *job = context;
    struct scan_worker *worker = state;
    if (worker->has_failed)
        return database_fail(worker->connection, job->error);
    struct gpu_process *process = NULL;
    VEC_EACH (record, &worker->records) {
        if (!process || process->key != record->process)
            process = database_process(job->database, record->process);
        gpu_process_add(process, record);
    }
    return true;
}

static void free_worker(void *state)
{
    struct scan_worker *worker = state;
    sqlite3_finalize(worker->query);
    sqlite3_finalize(worker->name_query);
    sqlite3_close(worker->connection);
    page_reader_free(&worker->pages);
    map_free(&worker->names);
    VEC_FREE(&worker->records);
}

// -1 if the table lacks the column.
static int position_of(struct database *database, const char *table, const char *column)
{
    sqlite3_stmt *query = database_query(
        database, "SELECT cid FROM pragma_table_xinfo(?) WHERE name = ? COLLATE NOCASE");
    sqlite3_bind_text(query, 1, table, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 2, column, -1, SQLITE_STATIC);
    int position = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    sqlite3_finalize(query);
    return position;
}

// A primary key or a generated column is not stored as others are, a column called rowid hides the
// key, and a log may hold newer pages.
static struct stored_table open_stored_table(struct database *database,
                                             const struct table_scan *scan)
{
    struct stored_table table = {.fd = -1};
    const char *path = path_resolve(&database->arena, database->file->path);
    if (!scan->plain_columns || file_exists(arena_printf(&database->arena, "%s-wal", path)))
        return table;
    sqlite3_stmt *query = database_query(
        database,
        "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size, pragma_encoding"
        " WHERE type = 'table' AND name = ?1 AND encoding = 'UTF-8' AND NOT EXISTS"
        " (SELECT 1 FROM pragma_table_xinfo(?1) WHERE pk OR hidden OR name LIKE 'rowid')");
    sqlite3_bind_text(query, 1, scan->table, -1, SQLITE_STATIC);
    if (sqlite3_step(query) == SQLITE_ROW) {
        table.root_page = (uint32_t)sqlite3_column_int64(query, 0);
        table.page_size = (uint32_t)sqlite3_column_int64(query, 1);
        table.fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    sqlite3_finalize(query);
    for (const char *const *column = scan->plain_columns; *column; column++) {
        table.positions[table.column_count] = position_of(database, scan->table, *column);
        table.column_count++;
    }
    table.text_position = position_of(database, scan->table, scan->text_column);
    return table;
}

bool database_scan(struct database *database, const struct table_scan *scan, struct error *error)
{
    struct arena *arena = &database->arena;
    const char *key = text_or(scan->key, "rowid");
    sqlite3_stmt *bounds = database_query(
        database, arena_printf(arena, "SELECT (SELECT min(%s) FROM %s), (SELECT max(%s) FROM %s)",
                               key, scan->table, key, scan->table));
    if (!bounds)
        return database_fail(database->connection, error);
    sqlite3_step(bounds);
    struct scan_job job = {
        .database = database,
        .scan = scan,
        .sql = arena_printf(arena, "SELECT convert_row(%s) FROM %s T %s WHERE T.%s BETWEEN ? AND ?",
                            scan->columns, scan->table, text_or(scan->joins, ""), key),
        .next_key = sqlite3_column_int64(bounds, 0),
        .last_key = sqlite3_column_int64(bounds, 1),
        .error = error,
    };
    if (sqlite3_finalize(bounds) != SQLITE_OK)
        return database_fail(database->connection, error);
    uint64_t span = (uint64_t)job.last_key - (uint64_t)job.next_key;
    uint64_t max_ranges = (uint64_t)database->file->size / MIN_BYTES_IN_RANGE + 1;
    job.range_length = MAX(KEYS_IN_RANGE, span / max_ranges);
    struct pipeline pipeline = {
        &job, sizeof(struct scan_worker), take_range, convert_range, deliver_range, free_worker};
    uint64_t ranges = span / job.range_length + 1;
    job.stored = open_stored_table(database, scan);
    bool ok = pipeline_run(&pipeline, (int)MIN((uint64_t)database->recording->threads, ranges));
    if (job.stored.fd >= 0)
        close(job.stored.fd);
    return ok;
}
