// The files that kernkit-shim and `kernkit profile` leave beside the traces. Each is a JSON object
// with one member, whose name says what it is. docs/build-time/profile.md describes them.
#pragma once

#include "build_time/model/profile.h"
#include "common/base/error.h"

// Whether a member of a file's outermost object is a record.
bool record_recognizes(str key);

// Adds the command or the build to the profile.
bool record_read(struct profile *profile, uint32_t file, str key, str value, struct error *error);
