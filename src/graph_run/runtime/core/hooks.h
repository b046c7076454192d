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
struct queue_item;
struct queue_ticket;
struct host_watch;
struct hip_stream;
struct escape_log;
struct work;

// --- Memory accesses (check/access.c). Each worker has one checker if the checks are on.

// Must be called on the worker's own thread.
struct access_checker *access_checker_create(struct block_runner *block);
struct hiprt_window *access_checker_windows(struct access_checker *checker);

// Called before and after a worker runs its share of a kernel's blocks.
void access_checker_begin(struct access_checker *checker, const struct pool_task *task);
void access_checker_end(struct access_checker *checker);

// Called before a worker waits for other workers in the middle of a kernel.
void access_checker_pause(struct access_checker *checker);

// Checks a task that is not a kernel. Returns false if it would touch invalid memory, and so must
// be skipped.
bool access_checker_allows(struct access_checker *checker, const struct pool_task *task);

// Called when a kernel whose task has a trace has ended (check/trace.c).
void trace_end_launch(struct pool_task *task);

// Called while all blocks of such a kernel wait at a barrier for the grid.
void trace_open_grid_barrier(struct pool_task *task);

// Called when each lane of a block waits at a barrier or has ended (check/barrier.c).
void check_barrier(const struct block_runner *block);

// --- What orders streams and the host (check/stream_race.c). Only if the checks are on.

// The item waits for the ticket. Then, if it has work, it is submitted to a stream.
void stream_race_note_dependency(const struct queue_item *item, struct queue_ticket ticket);
void stream_race_note_submit(const struct queue_item *item, const struct hip_stream *stream);

// The program has learnt that the ticket is done.
void stream_race_note_wait(struct queue_ticket ticket);

// Called around a host function, which may signal to the program's threads or wait for them.
void stream_race_begin_host_function(const struct pool_task *task);
void stream_race_end_host_function(void);

// Called for new memory that both the host and work can access (check/host_access.c).
void host_access_watch(const struct allocation *allocation);

// --- Work during a capture (check/escape.c and check/staging.c). Each needs the API lock, except
// escape_log_release.

// Called for new work that the capture takes, and for work that its thread runs elsewhere
// meanwhile.
void escape_note_captured(struct stream_capture *capture, struct work *work);
void escape_note_uncaptured(struct stream_capture *capture, const struct hip_stream *stream,
                            struct work *work);
// The program has waited for a stream, so it meant the work on that stream to run now.
void escape_note_wait(struct stream_capture *capture, const struct hip_stream *stream);
void escape_log_release(struct escape_log *log); // accepts null

void staging_check(struct stream_capture *capture, const struct work *work);
void staging_free(struct stream_capture *capture);

// --- Pageable host memory that a copy or host node points to (check/host_memory.c). Thread-safe.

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
void report_uncaptured_launch(const struct stream_capture *capture);
void report_empty_capture(const struct stream_capture *capture);
