// Access to a project's files that never leaves the project. Paths are normalized and relative to
// its root.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/map.h"
#include "common/base/vec.h"

enum file_kind {
    FILE_ABSENT,
    FILE_REGULAR,
    FILE_FOLDER,
    FILE_SPECIAL, // a pipe, a device, or a link to a folder that loops or was seen before
    FILE_OUTSIDE, // the path or a link on it leaves the project
};

// Each folder is listed once, on first use, so that thousands of include lookups need no system
// calls.
struct project_files {
    const char *root, *real_root;
    struct arena *arena;
    struct map kinds, folder_ids, linked_folders;
    VEC(string_list) folders;
    // The error for a file or folder that exists but cannot be read, or null. It fails the project,
    // because its page would be missing a part.
    const char *read_error;
};

struct project_files project_files_open(const char *root, struct arena *arena);
void project_files_close(struct project_files *files);

enum file_kind project_file_kind(struct project_files *files, str path);

// The paths of what is in a folder, sorted.
string_list project_folder(struct project_files *files, str path);

// As source_text_read.
bool project_file_read(const struct project_files *files, const char *path, struct arena *arena,
                       str *text, struct error *error);
