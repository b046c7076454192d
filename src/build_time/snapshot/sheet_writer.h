// Puts structs into the tables of a new database.
#pragma once

#include <sqlite3.h>

#include "build_time/snapshot/schema.h"

// Zeroed at the start, but for the first two.
struct sheet_writer {
    sqlite3 *database;
    const struct names *names;
    // For each table, the ids that stand for the profile's indexes. Null where they are the same.
    uint32_t *ids[SHEET_COUNT];
    int status; // of the first call to SQLite that failed. Nothing more is written after one.

    sqlite3_stmt *inserts[SHEET_COUNT];
    int64_t counts[SHEET_COUNT];
};

// Creates all tables.
void sheet_writer_begin(struct sheet_writer *writer);

// `row` is the struct that schema.c names for the table.
void sheet_write(struct sheet_writer *writer, enum sheet_id id, const void *row);

// Commits, and frees the ids.
void sheet_writer_end(struct sheet_writer *writer);
