#pragma once

#include "build_time/snapshot/sheet_reader.h"
#include "build_time/snapshot/snapshot.h"

// Adds a snapshot's passes, rows, costs and trees to the profile, once its files are there.
void load_rows(struct sheet_reader *reader, const struct snapshot_options *options);
