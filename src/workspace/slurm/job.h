// One submission to Slurm: a job, an array, or a step in an allocation. It is known by a unique
// name, so it can be found and cancelled even before Slurm has told its id.
#pragma once

#include <signal.h>

#include "workspace/slurm/queue.h"
#include "workspace/slurm/request.h"

struct slurm_job {
    struct arena *arena;
    const struct progress *progress;
    const char *name;
    const char *allocation; // null unless it is a step

    int watchdog; // a pipe to the process that cancels the job if kernkit is killed
    int signals;  // SIGCHLD, and those that ask kernkit to stop
    sigset_t saved_mask;
    int interrupted; // the first of those that came, or 0

    int64_t next_query_ns, query_interval_ns;
    const char *shown_reason; // for its wait
};

// Only names the job, which is enough for a dry run.
struct slurm_job job_create(const struct workspace *workspace, const char *allocation);

// Call it before submitting. Until job_close, signals are taken only by job_wait.
bool job_open(struct slurm_job *job, struct error *error);
// Cancels whatever is left of the job, unless `has_ended`.
void job_close(struct slurm_job *job, bool has_ended);

struct job_signal {
    int number; // 0 unless a signal asked kernkit to stop
    bool is_from_terminal;
};

// Waits a fraction of a second at most, for a signal or for input on `fd`, which may be -1.
struct job_signal job_wait(struct slurm_job *job, int fd);

// Waits a fraction of a second. False if a signal asked kernkit to stop meanwhile.
bool job_pause(struct slurm_job *job);

// True after a second, and then ever less often: each query is work for the cluster's controller.
bool job_query_is_due(struct slurm_job *job);

// The job, the tasks of the array, or the step's allocation. False if squeue gave no answer.
bool job_query(const struct slurm_job *job, queue_list *entries, struct arena *arena);

// Says why the first pending entry waits, if that is new. False if none is pending.
bool job_report_wait(struct slurm_job *job, const queue_list *entries);

void job_cancel(const struct slurm_job *job);
