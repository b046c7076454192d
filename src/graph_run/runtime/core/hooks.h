// The calls that core/ and graph/ make into the checks. check/ defines them, and the linker binds
// them, so they are direct calls and neither folder includes a header of check/.
#pragma once

#include "graph_run/runtime/core/site.h"

struct access_checker;
struct allocation;
struct block_runner;
struct stream_capture;
struct hip_node;
struct launch_plan;
struct pool_task;
struct host_watch;

// --- Memory accesses (check/access.c). Each worker has one checker if the checks are on.

// Must be called on the worker's own thread.
struct access_checker *access_checker_create(const struct block_runner *block);
struct hiprt_window *access_checker_windows(struct access_checker *checker);

// Called before and after a worker runs its share of a kernel's blocks.
void access_checker_begin(struct access_checker *checker, const struct pool_task *task);
void access_checker_end(struct access_checker *checker);

// Checks a task that is not a kernel. Returns false if it would touch invalid memory, and so must
// be skipped.
bool access_checker_allows(struct access_checker *checker, const struct pool_task *task);

// --- Pageable host memory that a copy node points to (check/host_memory.c). Thread-safe.

struct host_watch *host_memory_watch(const char *address);
void host_memory_unwatch(struct host_watch *watch); // accepts null

// --- Findings

// Called when a launch has finished. Empties the plan's access log.
void report_races(struct launch_plan *plan);

// The current API call was given memory that it cannot use, and is about to fail.
void report_call_fault(const struct allocation *allocation, uintptr_t address, size_t size,
                       bool is_written);

// Each is located at the current API call. `action` says what the call does: "allocates memory".
void report_illegal_capture(const struct stream_capture *capture, const char *action);
void report_unjoined_capture(const struct stream_capture *capture, const struct hip_node *last);
void report_empty_capture(const struct stream_capture *capture);
