// Whole files and folders. Errors name the path.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

// These follow links.
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
bool file_is_same(const char *a, const char *b);

// Appends all that `fd` still gives to `content`. False, with errno, on failure.
bool file_read_fd(int fd, struct buffer *content);
bool file_read(const char *path, struct arena *arena, str *content, struct error *error);

// Writes all of `content`. False, with errno, on failure.
bool file_write_fd(int fd, str content);

// A file that appears under its name whole or not at all. A link is written through, and
// something that is not a regular file, such as /dev/stdout, is written in place.
struct atomic_file {
    int fd;
    const char *path, *temporary;
    struct arena arena;
};

bool atomic_file_open(struct atomic_file *file, const char *path, struct error *error);
bool atomic_file_write(struct atomic_file *file, str content, struct error *error);
// Must follow a successful open. Returns whether the file was kept, which needs `keep`.
bool atomic_file_close(struct atomic_file *file, bool keep, struct error *error);

// The three steps at once.
bool file_write(const char *path, str content, struct error *error);

// Whether nothing on the way from `folder` to `name` is a link. A project or its container may have
// put one there, to lead elsewhere.
bool file_is_direct(const char *folder, const char *name);

// As file_write, but only if so. It creates the folders on the way.
bool file_write_below(const char *folder, const char *name, str content, struct error *error);

bool file_copy(const char *from, const char *to, struct error *error);

// The names in a folder, sorted, without "." and "..".
bool folder_list(const char *path, struct arena *arena, string_list *names, struct error *error);

// Creates the folders above it too. One that exists is fine.
bool folder_create(const char *path, struct error *error);

// Removes a folder and what is in it, never following a link. One that is absent is fine.
bool folder_remove(const char *path, struct error *error);
