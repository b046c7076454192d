// What the compile_commands.json files of a build tree say about its objects.
#pragma once

#include "build_time/model/profile.h"

struct database_entry {
    const char *directory, *source, *object; // absolute
    string_list archs;                       // those of --offload-arch and its like
};

struct database {
    VEC(struct database_entry) entries;
    struct map by_object;
};

// Reads each such file among the profile's inputs. They only add detail, so a bad one is ignored.
void database_load(struct database *database, struct profile *profile);

// The entry whose object is `absolute_stem`, or that with an object's extension. Null if none.
const struct database_entry *database_find(const struct database *database, str absolute_stem);

void database_free(struct database *database);

// Whether a path has the extension of an object file.
bool database_is_object(str path);

// One key for an object and for the stem of its trace, which clang and nvcc derive differently.
uint64_t database_object_key(str object_or_stem);
