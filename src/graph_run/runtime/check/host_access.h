// Collects the accesses of host code to memory that work can reach while the host runs: pinned,
// registered and managed memory. lower/host.c inserts the calls. Thread-safe.
#pragma once

// Passes the accesses so far on to stream_race.h.
void host_access_flush(void);
