// Paths as text. Only path_absolute, path_resolve and the last two touch the file system.
#pragma once

#include "common/base/arena.h"

// "a/b.c" has the name "b.c", the folder "a", the stem "a/b" and the extension ".c".
// The folder of a bare name is ".".
str path_name(str path);
str path_folder(str path);
str path_stem(str path);
str path_extension(str path);

// `name` itself if it is absolute or `folder` is ".".
const char *path_join(struct arena *arena, const char *folder, const char *name);

// Resolves "." and ".." and doubled separators. A Windows path gets forward slashes.
const char *path_normalize(struct arena *arena, str path);

// Normalized, and joined to the working folder if it was relative.
const char *path_absolute(struct arena *arena, const char *path);

// An absolute path with the links resolved, in as much of it as exists.
const char *path_resolve(struct arena *arena, const char *path);

// What is left of `path` below `folder`, or all of it if it lies elsewhere.
str path_below(str path, str folder);

// The relative path from `folder` to `path`, both absolute and normalized. It is "." if they are
// the same.
const char *path_relative(struct arena *arena, const char *path, const char *folder);

// Whether `path` is `folder` or lies below it.
bool path_is_within(const char *path, const char *folder);

// `name` in the folder that an XDG `variable` gives, or else in `default_folder` below $HOME, or
// null.
const char *path_of_user(struct arena *arena, const char *variable, const char *default_folder,
                         const char *name);

// The first program called `name` on PATH that `accept` (which may be null) agrees to, or null.
const char *path_find_program(struct arena *arena, const char *name,
                              bool (*accept)(const char *path));
