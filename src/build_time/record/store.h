// The folder that `kernkit profile` owns:
//
//     .kernkit-profile   marks it as kernkit's, and is locked while a profile runs
//     traces/            a folder from kernkit-shim for each command
//     traces.kernkit-*/  an earlier or an incremental profile, which is read only if it is named
//     shards.kernkit-run/  as workspace/slurm/shard_folder.h has it
//     build/             CMake's build
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "common/base/map.h"
#include "common/base/progress.h"
#include "common/base/vec.h"

struct store {
    const char *folder, *traces, *previous, *incremental, *shards; // absolute
    int64_t trace_bytes, stored_bytes;                             // before and after compression

    bool saw_compile;
    bool is_sharded;     // its traces are in the folders of its parts, and it is never incremental
    bool is_incremental; // the new traces are in `incremental`, and the earlier ones in `traces`

    const struct progress *progress;
    const string_list *secrets;
    const char *discarded; // a profile is moved here to be removed, so none is half deleted
    const char *last;      // where the last profile was moved: `previous` or `discarded`
    const char *ninja_log;
    int64_t log_modified_ns; // before this profile
    int64_t start_ns;        // of the build, by the clock that dates files
    int lock_fd, cores;
    struct map compressed; // the commands whose folders are done
    int64_t largest_trace_bytes, warned_at_free_bytes;
    bool compression_failed;
};

// Creates the folder if need be. Refuses one that has someone else's files, or is in use.
bool store_open(struct store *store, const char *folder, const string_list *secrets,
                const struct progress *progress, struct arena *arena, struct error *error);

// For one part of a sharded build, whose store another kernkit holds open. Its traces go to a new
// folder of that `name` among the store's. Only the two functions that compress may follow.
bool store_open_part(struct store *store, const char *folder, const char *name,
                     const struct progress *progress, struct arena *arena, struct error *error);

// Sets the traces of the last profile aside, and says where the new ones go.
bool store_begin(struct store *store, struct error *error);

// Compresses the traces of the commands that have ended, and warns if the disk runs low.
void store_compress_finished(struct store *store);

// The same, for the last time.
void store_finish(struct store *store);

// Restores the last profile if nothing compiled, or if it is whole and this one is incremental.
// Otherwise an earlier one stays in `previous`, until a whole build has succeeded.
void store_commit(struct store *store, bool build_succeeded);

// Unlocks the folder. Removes ninja's log if it is from another build than the traces.
void store_close(struct store *store);
