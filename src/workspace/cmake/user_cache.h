// Takes out of CMake's cache all that followed from kernkit's settings, and keeps the user's part.
//
// CMake cannot undo a definition: other entries may have been derived from it. So new settings get
// a new cache, which starts with the entries that kernkit did not cause. Those are the ones that
// differ from the digests that kernkit noted after it last ran CMake, or all if it never did.
// Object files stay, so only what is compiled differently is built again.
#pragma once

#include "common/cmake/cache.h"
#include "workspace/cmake/builder.h"

// Adds the user's entries. They include CMAKE_GENERATOR only if the user configured the folder
// first.
bool user_cache_read(const struct builder *builder, cache_entry_list *entries, struct error *error);

// Replaces the cache by one with only these entries.
bool user_cache_reset(const struct builder *builder, const cache_entry_list *entries,
                      struct error *error);

// To be called whenever kernkit has made CMake run, with the user's entries from before that. It
// keeps no value but those of the user's that CMake changed, because a value may be a secret.
bool user_cache_note(const struct builder *builder, const cache_entry_list *users,
                     struct error *error);
