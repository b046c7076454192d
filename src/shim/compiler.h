// Works out which command the shim stands in for.
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/vec.h"

// Fills `command` from the shim's own arguments, and takes kernkit's links off PATH so that nothing
// further down comes back here. On failure `command` is empty only if the usage was wrong.
bool compiler_find(string_list *command, int count, char **arguments, struct arena *arena,
                   struct error *error);

// "ccache gcc -c a.c" becomes "gcc -c a.c".
void compiler_drop_caches(string_list *command);
