// The user inside a container, whose image has no account for them.
#pragma once

#include "common/base/error.h"
#include "common/base/str.h"

// For a container's first process: gives the user a name and a home, and takes their ids.
bool account_become(const char *name, struct error *error);

// Only takes their ids.
bool account_take_ids(struct error *error);

// Whether a table such as /etc/passwd, with lines of "NAME:x:ID:...", has that id.
bool account_is_listed(str table, unsigned id);
