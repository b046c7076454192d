// Keeps what the user added to a snapshot when a new one replaces it.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"

// If `path` is a snapshot, copies the user's tables, columns, views, indexes and triggers from it
// into the finished `database`. Fails if any of that would be lost.
bool user_tables_copy(sqlite3 *database, const char *path, struct error *error);
