// What can be told about a program before it is run.
#pragma once

#include <limits.h>
#include <stdbool.h>

// Sets `path`, which always has a slash, to the executable file that exec would run for `file`.
bool program_find(const char *file, bool searches_path, char path[PATH_MAX]);

// Whether it is a compiler or a compiler cache, by its name or because CC, CXX or the like name it.
bool program_is_compiler(const char *path, char *const argv[], char *const envp[]);

// False if the loader would complain about `library`: after a chroot, or in a 32-bit program.
bool program_can_load(const char *path, const char *library);
