// Writes structs as rows of a new snapshot's tables.
#pragma once

#include <sqlite3.h>

#include "build_time/snapshot/schema.h"

// The caller sets the first two members, and zeroes the rest.
struct table_writer {
    sqlite3 *database;
    const struct names *names;
    // For each table, the id for each of the profile's indexes. Null where they are the same.
    uint32_t *ids[TABLE_COUNT];
    int status; // of the first call to SQLite that failed. Nothing more is written after one.

    sqlite3_stmt *inserts[TABLE_COUNT];
    int64_t counts[TABLE_COUNT];
};

// Creates all tables.
void table_writer_begin(struct table_writer *writer);

// `row` is the struct that schema.c names for the table.
void table_write(struct table_writer *writer, enum table_id id, const void *row);

// Commits, and frees the ids.
void table_writer_end(struct table_writer *writer);
