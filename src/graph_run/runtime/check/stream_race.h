// `stream-race`: two streams, or a stream and the host, access the same bytes and nothing orders
// them. Thread-safe.
//
// The accesses of work are kept by page until the host has waited for all work. New accesses are
// compared with them, and timeline.h says which are ordered. A finding therefore depends on the
// program's calls, and not on which side happened to run first.
#pragma once

#include "graph_run/runtime/check/race.h"
#include "graph_run/runtime/core/pool.h"

// Whether there is work that the host has not waited for.
extern atomic_bool stream_race_is_open;

// Each copies the ranges: those of a share of a task that has just run, and one of host code.
void stream_race_add_task(const struct pool_task *task, const access_range_list *ranges);
void stream_race_add_host(struct access_range range);

// Called before an atomic or volatile read. The reader may be waiting for a flag that another
// stream sets, so findings are held back until it is known whether such flags were used.
void stream_race_note_poll(void);
