// The compilation database (compile_commands.json), indexed by object file.
#pragma once

#include "build_time/model/profile.h"

#define COMPILE_DATABASE_NAME "compile_commands.json"

struct database_entry {
    const char *directory, *source, *object; // absolute
    string_list archs;                       // from --offload-arch and similar flags
};

struct compile_database {
    VEC(struct database_entry) entries;
    struct map by_object;
};

// Reads each compile_commands.json among the inputs. A bad one is listed as skipped.
void compile_database_load(struct compile_database *database, struct profile *profile);

// The entry whose object is `absolute_stem`, or that with an object's extension. Null if none.
const struct database_entry *compile_database_find(const struct compile_database *database,
                                                   str absolute_stem);

void compile_database_free(struct compile_database *database);
