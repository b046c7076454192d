// Reads what squeue prints about jobs, and puts their states into words.
#pragma once

#include "common/base/arena.h"
#include "common/base/vec.h"

// The reason comes last, because it is free text.
#define QUEUE_FORMAT "%i|%A|%T|%N|%S|%r"

struct queue_entry {
    const char *id;     // "12", or "12_3" for a task of an array
    const char *own_id; // which each task of an array has too, as in SLURM_JOB_ID
    int64_t index;      // in the array, or 0
    const char *state;  // such as PENDING
    const char *node;
    const char *start; // when it is expected to, or "N/A"
    const char *reason;
};

typedef VEC(struct queue_entry) queue_list;

// The list lives in the arena. Lines of another form, such as warnings, are ignored.
queue_list queue_read(str output, struct arena *arena);

bool queue_is_pending(const struct queue_entry *entry);
bool queue_has_ended(const struct queue_entry *entry);

// Whether its node is still cleaning up. Until that is done, squeue hides how the job ended.
bool queue_is_completing(const struct queue_entry *entry);

// "Slurm job 12 is waiting: ..."
const char *queue_describe_wait(const struct queue_entry *entry, struct arena *arena);

// "Slurm job 12 reached its time limit on n1", or null if Slurm has not stopped the job.
const char *queue_describe_loss(const struct queue_entry *entry, struct arena *arena);
