// Takes structs out of the tables of a snapshot, and checks each value on the way.
#pragma once

#include <sqlite3.h>

#include "build_time/snapshot/schema.h"
#include "common/base/error.h"

// Zeroed at the start, but for the first four.
struct sheet_reader {
    sqlite3 *database;
    const char *path;
    struct profile *profile; // gets the names and texts
    struct error *error;
    bool failed; // nothing more is read after a fault
    // For each table, the profile's index for each id. The caller adds one for every row it takes.
    index_list indexes[SHEET_COUNT];

    enum sheet_id sheet;
    sqlite3_stmt *select;
};

// Begins on a table, with only the rows for which `condition` holds if it is not null.
// A condition's parameters are bound to `reader->select`.
void sheet_select(struct sheet_reader *reader, enum sheet_id id, const char *condition);

// False at the table's end or on a fault. A reference to the same table is left as its id.
// The caller owns the row's lists.
bool sheet_next(struct sheet_reader *reader, union stored *row);

// Records a fault in the current table. Returns false.
bool sheet_refuse(struct sheet_reader *reader, const char *column);

// Turns an id of the table into the profile's index, or refuses it.
bool sheet_resolve(struct sheet_reader *reader, enum sheet_id id, const char *column,
                   uint32_t *index);

void sheet_reader_close(struct sheet_reader *reader);
