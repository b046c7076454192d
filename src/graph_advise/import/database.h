// Reads the SQLite databases of profilers, without changing them or creating files beside them.
#pragma once

#include <sqlite3.h>

#include "graph_advise/import/readers.h"
#include "graph_advise/import/table_pages.h"

struct database {
    struct recording *recording;
    const struct walk_file *file;
    const char *uri;
    sqlite3 *connection;
    struct arena arena;
    enum profiler profiler;
    struct map processes; // from a record's `process` to an index in the recording
};

// The readers of the schemas. Each recognises its own, and adds its processes to the recording.
bool nsight_recognizes(struct database *database);
bool nsight_read(struct database *database, struct error *error);
bool rocpd_recognizes(struct database *database);
bool rocpd_read(struct database *database, struct error *error);
bool rocprof_v1_recognizes(struct database *database);
bool rocprof_v1_read(struct database *database, struct error *error);

// Opens another connection, which the caller closes even on failure. `budget` must outlive it.
bool database_connect(const struct database *database, sqlite3 **connection, int64_t *budget);
// Sets `error` to the connection's last one.
bool database_fail(sqlite3 *connection, struct error *error);

// Whether the table has the column; or, if `column` is null, whether the table exists.
bool database_has(const struct database *database, const char *table, const char *column);

// SQL for the listed columns of the table T. One that the table lacks is NULL, except for the first
// two, the times. The list ends with null.
const char *database_columns(struct database *database, const char *table,
                             const char *const *columns);

// For a small table. The caller steps through the result and finalizes it. If the query fails, the
// result is null, which SQLite treats as having no rows.
sqlite3_stmt *database_query(const struct database *database, const char *sql);
str database_text(sqlite3_stmt *query, int column);

// The process whose records have this key. It is created at the first call.
struct gpu_process *database_process(struct database *database, uint64_t key);

struct database_row {
    const struct column_value *values;
    struct names *names;
    struct scan_worker *worker;
};

// A query for a large table, which threads read in ranges of its key.
struct table_scan {
    const char *table;           // which the other members call T
    const char *key;             // "rowid" if null
    const char *columns;         // SQL
    const char *joins;           // SQL; may be null
    const char *name_query;      // selects the text of the id `?`, for row_name; may be null
    str (*clean_name)(str name); // may be null
    uint64_t process;            // of every record, unless `convert` sets another
    // If `columns` is database_columns of these, and only `text_column` should hold anything but
    // integers, the scan is faster. Both may be null.
    const char *const *plain_columns;
    const char *text_column;
    // Runs on many threads. False drops the row.
    bool (*convert)(const struct database_row *row, struct gpu_record *record);
};

bool database_scan(struct database *database, const struct table_scan *scan, struct error *error);

static inline int64_t row_integer(const struct database_row *row, int column)
{
    return row->values[column].integer;
}

static inline bool row_is_null(const struct database_row *row, int column)
{
    return row->values[column].type == COLUMN_IS_NULL;
}

// Valid until the next call.
str row_text(const struct database_row *row, int column);

// The column's text, or the text that its id stands for. UNNAMED if there is none.
name_id row_name(const struct database_row *row, int column);
