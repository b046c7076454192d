// Reads the rows of a snapshot's tables into structs, and validates each value.
#pragma once

#include <sqlite3.h>

#include "build_time/snapshot/schema.h"
#include "common/base/error.h"

// The caller sets the first five members, and zeroes the rest.
struct table_reader {
    sqlite3 *database;
    const char *path;
    struct profile *profile; // owns the names and strings that are read
    struct error *error;
    int64_t format;
    bool failed; // nothing more is read after an error
    // For each table, the profile's index for each id. The caller adds one for every row it takes.
    index_list indexes[TABLE_COUNT];

    enum table_id table;
    sqlite3_stmt *select;
};

// Starts reading a table: the rows that match the SQL `condition`, or all if that is null.
// The caller binds the condition's parameters to `reader->select`.
void table_reader_select(struct table_reader *reader, enum table_id id, const char *condition);

// False at the table's end or on an error. A reference to the same table is left as its id.
// The caller owns the row's lists.
bool table_reader_next(struct table_reader *reader, union stored *row);

// Reports an invalid value in the current table. Returns false.
bool table_reader_refuse(struct table_reader *reader, const char *column);

// Turns an id of the table into the profile's index, or reports it as invalid.
bool table_reader_resolve(struct table_reader *reader, enum table_id id, const char *column,
                          uint32_t *index);

void table_reader_close(struct table_reader *reader);
