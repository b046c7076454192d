// Whether the code of one unit would mean something else beside that of another. It is judged from
// the files on the disk, with every #if branch, so it may see a clash where there is none.
#pragma once

#include "build_time/model/profile.h"

struct clash_finder *clash_finder_create(const struct profile *profile);
void clash_finder_free(struct clash_finder *finder);

// Whether the sources could not be compiled as one, in that order: both define a name, they would
// share a header's variable, or a macro, a pragma or a name of one would reach the other. True if a
// file cannot be read.
bool units_clash(struct clash_finder *finder, uint32_t first, uint32_t second);

// Whether a header that all read, or one that it includes, has a macro that they set differently.
bool units_configure_apart(struct clash_finder *finder, const index_list *units, str header);
