// Takes out of CMake's cache all that followed from kernkit's settings, and keeps the user's part.
//
// CMake cannot undo a definition: other entries may have been derived from it. So new settings get
// a new cache, which starts with the entries that kernkit did not cause. Those are the ones that
// differ from the copy that kernkit made after it last ran CMake, or all if it never did.
// Object files stay, so only what is compiled differently is built again.
#pragma once

#include "common/cmake/cache.h"
#include "workspace/cmake/builder.h"

// Adds the user's entries. `forgotten` names definitions that are kernkit's, in a folder with no
// copy. The entries include CMAKE_GENERATOR only if the user configured the folder first.
bool user_cache_read(const struct builder *builder, const string_list *forgotten,
                     cache_entry_list *entries, struct error *error);

// Replaces the cache by one with only these entries.
bool user_cache_reset(const struct builder *builder, const cache_entry_list *entries,
                      struct error *error);

// Makes the copy, after CMake has run on a cache that was reset.
bool user_cache_copy(const struct builder *builder, struct error *error);
