// Whole files and folders. Errors name the path.
#pragma once

#include <sys/stat.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// These follow links.
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
bool file_is_same(const char *a, const char *b);

// Whether the folder has an entry of that name, even a dangling or looping link. Use it to look for
// an optional file, so that reading a broken link reports an error.
bool file_is_listed(const char *path);
// Fails for such a link, but not for a file that is absent.
bool file_check_link(const char *path, struct error *error);

// The descriptor that a name such as /dev/stdout or /dev/fd/63 stands for, or -1.
int file_descriptor_named(const char *path);

// Whether it is a named pipe or a device, which could block or never end.
// /dev/null and the descriptors that we were given do not count.
bool file_may_never_end(const char *path);
#define FILE_NEVER_ENDS "is a pipe or a device, not a file"

// When it was last written, since 1970. 0 if it is absent.
int64_t file_modified_ns(const char *path);
int64_t file_status_modified_ns(const struct stat *status);

// Whether a file was modified in place between two calls of stat(). A replaced one was not.
bool file_was_changed(const struct stat *before, const struct stat *now);

// Takes an exclusive lock on a file or folder, which lasts until `fd` is closed. False if another
// process holds it and `waits` is not set. If the path cannot be locked at all, as when it is
// absent, this succeeds and `fd` may be -1. A folder gets a hidden file for it.
bool file_lock(const char *path, bool waits, int *fd);

// Appends all that `fd` still gives to `content`. False, with errno, on failure.
bool file_read_fd(int fd, struct buffer *content);
// Up to `size` bytes from the start of a regular file. Empty for any other, or on failure.
str file_read_head(const char *path, char *head, size_t size);
// Refuses pipes and devices. `content` is always set, and a NUL follows it.
bool file_read(const char *path, struct arena *arena, str *content, struct error *error);

// Writes all of `content`. False, with errno, on failure.
bool file_write_fd(int fd, str content);

// A file that appears under its name whole or not at all. A link is written through. A
// descriptor's name, a pipe or a device is written in place, and has no `temporary`.
struct atomic_file {
    int fd;
    const char *path, *target, *temporary;
    struct arena arena;
};

bool atomic_file_open(struct atomic_file *file, const char *path, struct error *error);
bool atomic_file_write(struct atomic_file *file, str content, struct error *error);
// Must follow a successful open. Returns whether the file was kept, which needs `keep`.
bool atomic_file_close(struct atomic_file *file, bool keep, struct error *error);

// Opens, writes and closes an atomic file.
bool file_write(const char *path, str content, struct error *error);

// Whether no component of `name`, below `folder`, is a symbolic link. A project or its container
// could plant one to redirect our writes.
bool file_is_direct(const char *folder, const char *name);
bool file_check_direct(const char *folder, const char *name, struct error *error);

// The same for an absolute path, from the project's folder .kernkit down. True for a path
// elsewhere, which the user has chosen.
bool file_is_direct_in_own_folder(const char *path);

// As file_write, but fails unless file_is_direct. It creates the parent folders.
bool file_write_below(const char *folder, const char *name, str content, struct error *error);

bool file_copy(const char *from, const char *to, struct error *error);

// The names in a folder, sorted, without ".", ".." and files that we are still writing.
// On failure errno has the cause too.
bool folder_list(const char *path, struct arena *arena, string_list *names, struct error *error);

// Creates the folders above it too. One that exists is fine. A failure leaves none behind.
bool folder_create(const char *path, struct error *error);

// Removes a folder and what is in it, never following a link. One that is absent is fine.
// Our marker files go last, so that the folder is still recognised if this is interrupted.
// With a null `error` it is safe in a signal handler.
bool folder_remove(const char *path, struct error *error);
