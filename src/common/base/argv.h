// Command lines as text and as lists of arguments. Results live in the arena.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// Appends the arguments in `text`, which may use quotes and backslashes. Nothing is expanded. This
// is the syntax of `cc -###` and of compile_commands.json.
void argv_split(str text, struct arena *arena, string_list *argv);

// The same for a response file, which may begin with a byte order mark.
void argv_split_file(str content, struct arena *arena, string_list *argv);

// Joins the arguments, quoted for a POSIX shell.
const char *argv_join(const string_list *argv, struct arena *arena);

// Appends each argument.
#define ARGV_ADD(argv, ...) argv_add(argv, (const char *const[]){__VA_ARGS__, NULL})
void argv_add(string_list *argv, const char *const *more);
void argv_add_all(string_list *argv, const string_list *more);

bool argv_contains(const string_list *argv, const char *argument);

// The argument after the last `option`, or null.
const char *argv_after(const string_list *argv, const char *option);

// What follows `prefix` in the last argument that starts with it, or null.
const char *argv_suffix(const string_list *argv, const char *prefix);
