// What a page's title says: its project, its command and its date. The project and the date are
// those of the input, so that the same input gives the same page. Results live in the arena.
#pragma once

#include "build_time/model/profile.h"
#include "common/report/document.h"

// "kernkit NAME ARGUMENT...". `arguments` may be null.
const char *provenance_command(const char *name, const string_list *arguments, struct arena *arena);

struct provenance provenance_of_build(const char *command, const struct profile *profile,
                                      struct arena *arena);

// Paths that name no regular file do not count.
struct provenance provenance_of_files(const char *command, const string_list *paths,
                                      struct arena *arena);
