// Command lines as text and as lists of words. Results live in the arena.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// Appends the words of `text`, which may use quotes and backslashes. Nothing is expanded. This is
// the syntax of `cc -###` and of compile_commands.json.
void words_split(str text, struct arena *arena, string_list *words);

// The same for a response file, which may begin with a byte order mark.
void words_split_file(str content, struct arena *arena, string_list *words);

// The words as a shell would take them back.
const char *words_join(const string_list *words, struct arena *arena);

// Appends each argument.
#define WORDS_ADD(words, ...) words_add(words, (const char *const[]){__VA_ARGS__, NULL})
void words_add(string_list *words, const char *const *more);
void words_add_all(string_list *words, const string_list *more);

bool words_contain(const string_list *words, const char *word);

// The word after the last `option`, or null.
const char *words_after(const string_list *words, const char *option);

// What follows `prefix` in the last word that starts with it, or null.
const char *words_suffix(const string_list *words, const char *prefix);
