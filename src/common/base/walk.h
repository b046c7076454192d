// Finds the files under a set of paths.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

struct walk_file {
    const char *path; // the given path, joined with what lies below it
    int64_t size, modified_ns;
    bool named;  // given by the user rather than found in a folder
    bool stream; // a pipe or device, which can be read only once
};

struct walk_problem {
    const char *path, *reason;
};

struct walk {
    VEC(struct walk_file) files;       // sorted by path; a file reached twice is listed once
    VEC(struct walk_problem) problems; // what could not be listed or looked at
};

// Enters the folders that `enter` agrees to. Links to files are followed, links to folders only
// when given. Fails if one of `paths` does not exist. Texts live in `arena`.
bool walk_paths(struct walk *walk, const string_list *paths, bool (*enter)(str folder),
                struct arena *arena, struct error *error);

void walk_free(struct walk *walk);
