// Writes the folder and the record of one command. docs/build-time/profile.md has the format.
#pragma once

#include "shim/run.h"

// Makes the run's folder below `traces`, under a name that marks it as unfinished.
bool record_begin(struct run *run, const char *traces, struct error *error);

// Writes the record and gives the folder its final name, replacing an earlier run of the
// same command. A command that failed keeps no traces.
bool record_finish(const struct run *run, struct error *error);
