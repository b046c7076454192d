// Command lines as text and as lists of words. Results live in the arena.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// Appends the words of `text`, which may use quotes and backslashes. Nothing is expanded. This is
// the syntax of `cc -###` and of compile_commands.json.
void argv_split(str text, struct arena *arena, string_list *words);

// The same for a response file, which may begin with a byte order mark.
void argv_split_file(str content, struct arena *arena, string_list *words);

// The words as a shell would take them back.
const char *argv_join(const string_list *words, struct arena *arena);

// Appends each argument.
#define ARGV_ADD(words, ...) argv_add(words, (const char *const[]){__VA_ARGS__, NULL})
void argv_add(string_list *words, const char *const *more);
void argv_add_all(string_list *words, const string_list *more);

bool argv_contains(const string_list *words, const char *word);

// The word after the last `option`, or null.
const char *argv_after(const string_list *words, const char *option);

// What follows `prefix` in the last word that starts with it, or null.
const char *argv_suffix(const string_list *words, const char *prefix);
