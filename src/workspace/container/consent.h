// A project's file is anyone's, so what reaches beyond the project needs the user's word, once.
#pragma once

#include "workspace/container/settings.h"

// Fails, with a list, if any of the risks has not been allowed for this checkout. With `allows`
// they all pass, and with `remembers` too they pass from now on.
bool consent_check(const struct settings *settings, const char *root, bool allows, bool remembers,
                   struct arena *arena, struct error *error);
