// Leaves out the traces that are not of this build: nothing deletes a trace when its source, target
// or architecture is removed. A file that the user named always counts.
#pragma once

#include <sys/stat.h>

#include "build_time/import/inputs.h"

// A folder that has a profile in it may have the traces of an ordinary build too. Keeps the later.
void leftovers_choose_between_builds(struct inputs *inputs, const string_list *paths,
                                     struct arena *arena);

// Goes by ninja's manifests, which the profile's schedules must have, and by CMake's Makefiles.
void leftovers_find_by_target(struct inputs *inputs, const struct profile *profile);

// Goes by what only reading tells. The profile must have its units and their steps. Returns
// whether it found any, in which case the inputs must be read again.
bool leftovers_find_by_unit(struct inputs *inputs, const struct profile *profile);

// Finds a unit's source on the disk, where a relative path may start in any folder above its trace.
bool leftovers_stat_source(const struct profile *profile, const struct unit *unit,
                           struct stat *status);

// One table of nvcc may cover many objects. Removes the passes of those whose traces are left out.
void leftovers_remove_table_rows(const struct inputs *inputs, struct profile *profile);
