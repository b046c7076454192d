// Opens a database, and picks the reader of its schema.
#include "graph_advise/import/database.h"

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/formats/input.h"

enum {
    READ_VERSION_OFFSET = 19, // in a database's header; it is 2 in WAL mode
    // A view could run for ever. Real ones take under one instruction for each byte of the file.
    INSTRUCTIONS_PER_BYTE = 20,
    INSTRUCTIONS_PER_CHECK = 100000,
};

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
    char bytes[READ_VERSION_OFFSET + 1];
    str head = file_read_head(path, bytes, sizeof bytes);
    if (str_ends(head, "\2") && !file_exists(arena_printf(arena, "%s-wal", path)))
        buffer_puts(&uri, "?immutable=1");
    return buffer_finish(&uri, arena);
}

bool database_fail(sqlite3 *connection, struct error *error)
{
    if (sqlite3_errcode(connection) == SQLITE_NOTADB)
        return error_set(error, "SQLite cannot open it; if it is compressed, decompress it first");
    if (sqlite3_errcode(connection) == SQLITE_INTERRUPT)
        return error_set(error, "one of its views does too much work for a file of this size");
    return error_set(error, "%s; copy, export or record it again", sqlite3_errmsg(connection));
}

static int spend_budget(void *budget)
{
    int64_t *instructions = budget;
    *instructions -= INSTRUCTIONS_PER_CHECK;
    return *instructions < 0;
}

bool database_connect(const struct database *database, sqlite3 **connection, int64_t *budget)
{
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    if (sqlite3_open_v2(database->uri, connection, flags, NULL) != SQLITE_OK)
        return false;
    // SQLite checks the file only at the first query. The size includes what is in a log.
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(*connection,
                       "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", -1,
                       &query, NULL);
    if (!query)
        return false;
    sqlite3_step(query);
    *budget = INSTRUCTIONS_PER_BYTE * sqlite3_column_int64(query, 0) + INSTRUCTIONS_PER_CHECK;
    sqlite3_progress_handler(*connection, INSTRUCTIONS_PER_CHECK, spend_budget, budget);
    return sqlite3_finalize(query) == SQLITE_OK;
}

bool database_has(const struct database *database, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(database->connection, NULL, table, column, NULL, NULL,
                                         NULL, NULL, NULL) == SQLITE_OK;
}

const char *database_columns(struct database *database, const char *table,
                             const char *const *columns)
{
    struct buffer sql = {0};
    for (size_t i = 0; columns[i]; i++) {
        if (i)
            buffer_puts(&sql, ", ");
        if (i < 2 || database_has(database, table, columns[i]))
            buffer_printf(&sql, "[%s]", columns[i]);
        else
            buffer_puts(&sql, "NULL");
    }
    return buffer_finish(&sql, &database->arena);
}

sqlite3_stmt *database_query(const struct database *database, const char *sql)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database->connection, sql, -1, &query, NULL);
    return query;
}

str database_text(sqlite3_stmt *query, int column)
{
    return str_from(text_or((const char *)sqlite3_column_text(query, column), ""));
}

struct gpu_process *database_process(struct database *database, uint64_t key)
{
    struct recording *recording = database->recording;
    uint32_t index = map_get_or_put(&database->processes, key, recording->processes.count);
    if (index == recording->processes.count) {
        VEC_PUSH(&recording->processes,
                 gpu_process_create(database->file->path, database->profiler));
        (*VEC_LAST(&recording->processes))->key = key;
    }
    return recording->processes.items[index];
}

static bool read_schema(struct database *database, struct error *error)
{
    static const struct {
        bool (*recognizes)(struct database *database);
        bool (*read)(struct database *database, struct error *error);
        enum profiler profiler;
    } schemas[] = {
        {nsight_recognizes, nsight_read, PROFILER_NSIGHT},
        {rocpd_recognizes, rocpd_read, PROFILER_ROCPROF},
        {rocprof_v1_recognizes, rocprof_v1_read, PROFILER_ROCPROF_V1},
    };
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        if (schemas[i].recognizes(database)) {
            database->profiler = schemas[i].profiler;
            return schemas[i].read(database, error);
        }
    }
    return error_set(error,
                     "this SQLite database has no tables of a profiler; " SUPPORTED_PROFILES);
}

bool database_read(struct recording *recording, const struct walk_file *file, struct error *error)
{
    struct database database = {.recording = recording, .file = file};
    database.uri = uri_of(file->path, &database.arena);
    struct stat before = {0}, after = {0};
    stat(file->path, &before);
    int64_t budget = 0;
    bool ok = database_connect(&database, &database.connection, &budget);
    if (ok)
        ok = read_schema(&database, error);
    else
        database_fail(database.connection, error);
    sqlite3_close(database.connection);
    map_free(&database.processes);
    arena_free(&database.arena);
    // SQLite's locks do not keep out `cp` or a download.
    stat(file->path, &after);
    if (file_was_changed(&before, &after))
        return error_set(error, INPUT_CHANGED);
    return ok;
}
