// Sees each access of the task that one worker runs. It holds the access to its allocation and, if
// the task is a step that may race, notes the bytes.
#pragma once

#include "graph_run/runtime/kernel/block.h"

// On the worker's own thread.
struct observer *observer_create(const struct block *block);
struct hiprt_window *observer_windows(struct observer *observer);

// Around a worker's part of a kernel.
void observer_begin(struct observer *observer, const struct task *task);
void observer_end(struct observer *observer);

// For any other task. False if it must not run, because it would touch memory that is gone.
bool observer_allows(struct observer *observer, const struct task *task);
