// Finds the files under the given paths that belong to the build.
#pragma once

#include "common/base/walk.h"

// Puts the snapshots that `paths` names into `snapshots`, and the files to read into `walk`. The
// caller frees both in any case.
bool inputs_find(const string_list *paths, struct walk *walk, string_list *snapshots,
                 struct arena *arena, struct error *error);
