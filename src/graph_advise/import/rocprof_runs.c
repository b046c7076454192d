// Puts together the CSV files of one run. rocprofv3 names them PREFIX_kernel_trace.csv and so on,
// as does `rocpd convert`, and the kernels' file does not say which process it is of.
#include "common/base/hash.h"
#include "common/base/path.h"
#include "graph_advise/import/readers.h"

#define HOUR_NS (INT64_C(3600) * NS_PER_S)

enum content {
    HAS_KERNELS = 1,
    HAS_COPIES = 2,
    HAS_CALLS = 4,
    HAS_RANGES = 8,
};

struct part {
    unsigned contents;
    int64_t first_ns, last_ns;
};

// Files that were renamed are of one run if they are in one folder.
static str run_of(const char *path)
{
    static const char *const domains[] = {"kernel_trace",     "memory_copy_trace",
                                          "hip_api_trace",    "hip_runtime_trace",
                                          "marker_api_trace", "regions_trace"};
    str whole = str_from(path), name = path_name(whole);
    size_t prefix = 0;
    for (size_t i = 0; i < COUNT_OF(domains); i++)
        prefix = str_contains(name, domains[i]) ? str_find(name, domains[i]) : prefix;
    return str_take(whole, whole.length - name.length + prefix);
}

static void include(struct part *part, enum content content, int64_t start_ns)
{
    part->contents |= content;
    part->first_ns = MIN(part->first_ns, start_ns);
    part->last_ns = MAX(part->last_ns, start_ns);
}

static struct part survey(const struct gpu_process *process)
{
    struct part part = {0, INT64_MAX, INT64_MIN};
    VEC_EACH (op, &process->ops)
        include(&part, op->kind == OP_KERNEL ? HAS_KERNELS : HAS_COPIES, op->start_ns);
    VEC_EACH (call, &process->calls)
        include(&part, HAS_CALLS, call->start_ns);
    VEC_EACH (range, &process->ranges)
        include(&part, HAS_RANGES, range->start_ns);
    return part;
}

static bool absorb(struct recording *recording, struct gpu_process *run, struct gpu_process *file)
{
    struct part have = survey(run), more = survey(file);
    if (have.contents & more.contents)
        return false;
    if (have.contents && more.contents &&
        MAX(have.first_ns, more.first_ns) - MIN(have.last_ns, more.last_ns) > HOUR_NS) {
        VEC_PUSH(&recording->strays, file->path);
        return false;
    }
    VEC_EACH (op, &file->ops)
        VEC_PUSH(&run->ops, *op);
    VEC_EACH (call, &file->calls)
        VEC_PUSH(&run->calls, *call);
    VEC_EACH (range, &file->ranges)
        VEC_PUSH(&run->ranges, *range);
    run->path = more.contents & HAS_KERNELS ? file->path : run->path;
    run->pid = MAX(run->pid, file->pid);
    run->untimed += file->untimed;
    run->is_merged |= file->is_merged;
    gpu_process_free(file);
    return true;
}

void rocprof_csv_join(struct recording *recording)
{
    struct map runs = {0};
    struct gpu_process **processes = recording->processes.items;
    size_t kept = 0;
    bool has_records = false;
    VEC_EACH (process, &recording->processes)
        has_records = has_records || survey(*process).contents;
    for (size_t i = 0; i < recording->processes.count; i++) {
        struct gpu_process *file = processes[i];
        // The calls of HSA and RCCL have files of their own, of which nothing is kept.
        if (file->is_table && has_records && !file->untimed && !survey(file).contents) {
            gpu_process_free(file);
            continue;
        }
        uint32_t run = file->is_table ? map_get_or_put(&runs, hash_key(run_of(file->path)), kept)
                                      : (uint32_t)kept;
        if (run == kept || !absorb(recording, processes[run], file))
            processes[kept++] = file;
    }
    recording->processes.count = kept;
    map_free(&runs);
}
