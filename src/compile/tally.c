#include "compile/tally.h"

#include <stdatomic.h>

#include "base/threads.h"
#include "compile/family.h"

struct tally {
    struct profile *profile;
    uint64_t pass_key;
    bool on_device;
    VEC(uint32_t) placed; // for each node of the current tree, its row or inclusion
};

// A tree lists parents first and runs backwards in time. So a node is inside an earlier node of its
// own row exactly when that row was last counted, in this tree, from a start no later than its own.
static void add_node(const struct tally *tally, struct row *row, const struct tree_node *node)
{
    if (row->last_tree != tally->profile->tree_count) {
        row->last_tree = tally->profile->tree_count;
        row->counted_from_ns = INT64_MAX;
        row->passes++;
    }
    if (node->start_ns < row->counted_from_ns) {
        row->counted_from_ns = node->start_ns;
        row->total_ns += node->end_ns - node->start_ns;
    }
    row->count++;
    row->self_ns += node->self_ns;
    row->device_ns += tally->on_device ? node->self_ns : 0;
}

static void begin_tree(struct tally *tally)
{
    tally->profile->tree_count++;
    tally->placed.count = 0;
}

static uint32_t parent_place(const struct tally *tally, const struct tree_node *node)
{
    return node->parent < tally->placed.count ? tally->placed.items[node->parent] : NO_INDEX;
}

static void add_templates(struct tally *tally, const tree *templates)
{
    struct profile *profile = tally->profile;
    begin_tree(tally);
    VEC_EACH (node, templates) {
        uint32_t index = rows_find(&profile->templates, node->name);
        struct row *row = &profile->templates.items[index];
        if (row->family == NO_INDEX) {
            str family = family_of_name(profile_text(profile, node->name));
            row->family = rows_find(&profile->families, names_intern(profile->names, family));
        }
        add_node(tally, row, node);
        add_node(tally, &profile->families.items[row->family], node);

        int64_t duration_ns = node->end_ns - node->start_ns;
        if (duration_ns > row->worst_ns ||
            (duration_ns == row->worst_ns && tally->pass_key < row->worst_pass)) {
            row->worst_ns = duration_ns;
            row->worst_pass = tally->pass_key;
            row->worst_parent = parent_place(tally, node);
            row->is_class = node->is_class;
        }
        VEC_PUSH(&tally->placed, index);
    }
}

static void add_headers(struct tally *tally, const tree *headers)
{
    struct profile *profile = tally->profile;
    begin_tree(tally);
    VEC_EACH (node, headers) {
        uint32_t header = rows_find(&profile->headers, node->name);
        add_node(tally, &profile->headers.items[header], node);

        uint32_t parent = parent_place(tally, node);
        uint32_t index = map_get_or_put(&profile->inclusion_index, map_pair(header, parent),
                                        profile->inclusions.count);
        if (index == profile->inclusions.count)
            VEC_PUSH(&profile->inclusions, (struct inclusion){.header = header, .parent = parent});
        profile->inclusions.items[index].count++;
        profile->inclusions.items[index].total_ns += node->end_ns - node->start_ns;
        VEC_PUSH(&tally->placed, index);
    }
}

static void add_backend(const struct tally *tally, const struct backend *backend, bool is_ptxas)
{
    struct profile *profile = tally->profile;
    VEC_EACH (function, &backend->functions) {
        uint32_t index = rows_find(&profile->functions, function->name);
        struct row *row = &profile->functions.items[index];
        int64_t self_ns = function->optimize_ns + function->codegen_ns;
        // ptxas only finishes a function that cicc has been counted for.
        row->count += !is_ptxas;
        row->total_ns += function->total_ns;
        row->self_ns += self_ns;
        row->codegen_ns += function->codegen_ns;
        row->device_ns += tally->on_device ? self_ns : 0;
    }
    VEC_EACH (pass, &backend->passes) {
        uint32_t index = rows_find(&profile->llvm_passes, pass->name);
        struct row *row = &profile->llvm_passes.items[index];
        row->count += pass->count;
        row->self_ns += pass->self_ns;
        row->device_ns += tally->on_device ? pass->self_ns : 0;
    }
}

void tally_process(struct profile *profile, const struct timeline_process *process,
                   const struct pass *pass, bool on_device)
{
    bool is_nvcc = pass->tool == TOOL_NVCC;
    if (is_nvcc && pass->step != PHASE_CICC && pass->step != PHASE_PTXAS)
        return;
    struct tally tally = {.profile = profile, .pass_key = pass_key(pass), .on_device = on_device};
    VEC_EACH (thread, &process->threads) {
        if (pass->tool == TOOL_CLANG || (is_nvcc && pass->step == PHASE_CICC)) {
            add_templates(&tally, &thread->templates);
            add_headers(&tally, &thread->headers);
        }
        add_backend(&tally, &thread->backend, is_nvcc && pass->step == PHASE_PTXAS);
    }
    VEC_FREE(&tally.placed);
}

struct family_job {
    const struct profile *profile;
    name_id *families;
    atomic_size_t next;
};

static void name_families(void *context)
{
    enum {
        BATCH = 256
    };
    struct family_job *job = context;
    const struct rows *functions = &job->profile->functions;
    struct buffer family = {0};
    for (size_t first; (first = atomic_fetch_add(&job->next, BATCH)) < functions->count;) {
        for (size_t i = first; i < MIN(first + BATCH, functions->count); i++) {
            str symbol = profile_text(job->profile, functions->items[i].name);
            job->families[i] = names_intern(job->profile->names, family_of_symbol(symbol, &family));
        }
    }
    buffer_free(&family);
}

void tally_function_families(struct profile *profile, int threads)
{
    struct family_job job = {profile, memory_zeroed(profile->functions.count, sizeof(name_id)), 0};
    threads_run(threads, name_families, &job);
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct row *function = &profile->functions.items[i];
        function->count = MAX(function->count, 1);
        function->family = rows_find(&profile->function_families, job.families[i]);
        struct row *family = &profile->function_families.items[function->family];
        family->count += function->count;
        family->self_ns += function->self_ns;
        family->codegen_ns += function->codegen_ns;
        family->device_ns += function->device_ns;
    }
    free(job.families);
}
