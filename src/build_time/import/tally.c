#include "build_time/import/tally.h"

#include <stdatomic.h>

#include "common/base/threads.h"
#include "common/symbols/family.h"

enum {
    // A span is a long_span if it is this fraction of its pass, or more.
    LANDMARK_FRACTION = 50,
};

// What has become of a node of the current tree.
struct placed {
    uint32_t row, branch;
    uint32_t outer, depth; // the nearest node of its family around it, and how many there are
};

typedef VEC(struct cost) cost_list;

struct tally {
    struct profile *profile;
    struct compiler_pass *pass;
    int64_t first_ns;
    bool on_device;
    VEC(struct placed) placed;
    cost_list costs[ROW_LLVM_PASS];
    VEC(struct long_span) long_spans;
};

// A row's note of where its cost is may be left from another pass, so it is checked.
static struct cost *cost_of(cost_list *costs, struct profile_rows *rows, uint32_t index)
{
    struct profile_row *row = &rows->items[index];
    if (row->cost >= costs->count || costs->items[row->cost].row != index) {
        row->cost = (uint32_t)costs->count;
        VEC_PUSH(costs, (struct cost){.row = index});
    }
    return &costs->items[row->cost];
}

// A tree lists parents first and runs backwards in time. So a node is inside an earlier node of its
// own row exactly when that row was last counted, in this tree, from a start no later than its own.
static void add_node(struct tally *tally, enum row_kind kind, uint32_t index,
                     const struct tree_node *node)
{
    struct profile_rows *rows = &tally->profile->rows[kind];
    struct profile_row *row = &rows->items[index];
    struct cost *cost = cost_of(&tally->costs[kind], rows, index);
    int64_t duration_ns = node->end_ns - node->start_ns;
    if (row->last_tree != tally->profile->tree_count) {
        row->last_tree = tally->profile->tree_count;
        row->last_node = NO_INDEX;
        row->counted_from_ns = INT64_MAX;
        row->passes++;
    }
    if (node->start_ns < row->counted_from_ns) {
        row->counted_from_ns = node->start_ns;
        row->total_ns += duration_ns;
        cost->total_ns += duration_ns;
    }
    row->count++;
    cost->count++;
    row->self_ns += node->self_ns;
    cost->self_ns += node->self_ns;
    row->device_ns += tally->on_device ? node->self_ns : 0;
}

static void offer_landmark(struct tally *tally, enum row_kind kind, const struct tree_node *node)
{
    int64_t duration_ns = node->end_ns - node->start_ns;
    if (duration_ns && duration_ns >= tally->pass->times.total_ns / LANDMARK_FRACTION) {
        const struct profile *profile = tally->profile;
        const struct profile_row *row = &profile->rows[kind].items[VEC_LAST(&tally->placed)->row];
        name_id name = kind == ROW_HEADER ? row->name : profile->families.items[row->family].name;
        VEC_PUSH(&tally->long_spans,
                 (struct long_span){name, kind == ROW_HEADER, node->start_ns - tally->first_ns,
                                    duration_ns});
    }
}

static void begin_tree(struct tally *tally)
{
    tally->profile->tree_count++;
    tally->placed.count = 0;
}

static struct placed parent_of(const struct tally *tally, const struct tree_node *node)
{
    return node->parent < tally->placed.count
               ? tally->placed.items[node->parent]
               : (struct placed){.row = NO_INDEX, .branch = NO_INDEX};
}

static void measure_recursion(struct tally *tally, struct profile_row *family,
                              const tree *templates, struct placed *placed)
{
    const struct tree_node *node = &templates->items[tally->placed.count];
    uint32_t outer = family->last_node;
    while (outer < tally->placed.count && templates->items[outer].start_ns > node->start_ns)
        outer = tally->placed.items[outer].outer;
    placed->outer = outer;
    placed->depth = outer < tally->placed.count ? tally->placed.items[outer].depth + 1 : 1;
    family->last_node = (uint32_t)tally->placed.count;
    family->depth = MAX(family->depth, placed->depth);
    family->recursive_ns += placed->depth > 1 ? node->self_ns : 0;
}

// A family that instantiates itself stays one branch, however deep it goes.
static uint32_t add_family_branch(struct branches *branches, struct branch branch)
{
    if (branch.parent == NO_INDEX || branches->items[branch.parent].row != branch.row)
        return branches_add(branches, branch);
    branches->items[branch.parent].count++;
    return branch.parent;
}

static void add_template(struct tally *tally, const tree *templates, const struct tree_node *node)
{
    struct profile *profile = tally->profile;
    struct placed parent = parent_of(tally, node),
                  placed = {.row = rows_find(&profile->templates, node->name)};
    struct profile_row *row = &profile->templates.items[placed.row];
    if (row->family == NO_INDEX) {
        str family = family_of_name(profile_text(profile, node->name));
        row->family = rows_find(&profile->families, names_intern(profile->names, family));
    }
    add_node(tally, ROW_TEMPLATE, placed.row, node);
    add_node(tally, ROW_FAMILY, row->family, node);
    measure_recursion(tally, &profile->families.items[row->family], templates, &placed);

    int64_t duration_ns = node->end_ns - node->start_ns;
    row_offer_location(row, node->place, profile->names);
    row_offer_longest(row, &(struct profile_row){.longest_ns = duration_ns,
                                                 .longest_pass = pass_key(tally->pass),
                                                 .longest_parent = parent.row,
                                                 .is_class = node->is_class});
    placed.branch = add_family_branch(&profile->family_tree,
                                      (struct branch){row->family, parent.branch, 1, duration_ns});
    if (profile->keeps_detail)
        branches_add(&profile->template_pairs,
                     (struct branch){placed.row, parent.row, 1, duration_ns});
    VEC_PUSH(&tally->placed, placed);
    offer_landmark(tally, ROW_TEMPLATE, node);
}

static void add_header(struct tally *tally, const struct tree_node *node)
{
    struct profile *profile = tally->profile;
    struct placed placed = {.row = rows_find(&profile->headers, node->name)};
    add_node(tally, ROW_HEADER, placed.row, node);
    placed.branch = branches_add(&profile->include_tree,
                                 (struct branch){placed.row, parent_of(tally, node).branch, 1,
                                                 node->end_ns - node->start_ns});
    VEC_PUSH(&tally->placed, placed);
    offer_landmark(tally, ROW_HEADER, node);
}

static void add_frontend(struct tally *tally, const struct timeline_thread *thread)
{
    begin_tree(tally);
    VEC_EACH (node, &thread->templates)
        add_template(tally, &thread->templates, node);
    begin_tree(tally);
    VEC_EACH (node, &thread->headers)
        add_header(tally, node);
}

static void add_backend(struct tally *tally, const struct backend *backend, bool is_ptxas)
{
    struct profile *profile = tally->profile;
    VEC_EACH (function, &backend->functions) {
        uint32_t index = rows_find(&profile->functions, function->name);
        struct profile_row *row = &profile->functions.items[index];
        struct cost *cost = cost_of(&tally->costs[ROW_FUNCTION], &profile->functions, index);
        int64_t self_ns = function->optimize_ns + function->codegen_ns;
        // ptxas only finishes a function that cicc has been counted for.
        row->count += !is_ptxas;
        cost->count += !is_ptxas;
        row->total_ns += function->total_ns;
        cost->total_ns += function->total_ns;
        row->self_ns += self_ns;
        cost->self_ns += self_ns;
        row->codegen_ns += function->codegen_ns;
        row->device_ns += tally->on_device ? self_ns : 0;
    }
    VEC_EACH (pass, &backend->passes) {
        uint32_t index = rows_find(&profile->llvm_passes, pass->name);
        struct profile_row *row = &profile->llvm_passes.items[index];
        row->count += pass->count;
        row->self_ns += pass->self_ns;
        row->device_ns += tally->on_device ? pass->self_ns : 0;
    }
}

static void keep_costs(struct profile *profile, struct compiler_pass *pass, enum row_kind kind,
                       cost_list *costs)
{
    size_t kept = 0;
    VEC_EACH (cost, costs)
        if (kind != ROW_TEMPLATE || profile->keeps_detail || cost_is_major(pass, cost))
            costs->items[kept++] = *cost;
    pass->costs[kind] = (struct costs){ARENA_COPY(&profile->arena, costs->items, kept), kept};
    VEC_FREE(costs);
}

void tally_process(struct profile *profile, const struct timeline_process *process,
                   struct compiler_pass *pass, bool on_device)
{
    bool is_nvcc = pass->tool == TOOL_NVCC;
    if (is_nvcc && pass->step != PHASE_CICC && pass->step != PHASE_PTXAS)
        return;
    struct tally tally = {
        .profile = profile, .pass = pass, .first_ns = process->first_ns, .on_device = on_device};
    VEC_EACH (thread, &process->threads) {
        if (pass->tool == TOOL_CLANG || (is_nvcc && pass->step == PHASE_CICC))
            add_frontend(&tally, thread);
        add_backend(&tally, &thread->backend, is_nvcc && pass->step == PHASE_PTXAS);
    }
    for (enum row_kind kind = 0; kind < ROW_LLVM_PASS; kind++)
        keep_costs(profile, pass, kind, &tally.costs[kind]);
    pass->long_spans.count = tally.long_spans.count;
    pass->long_spans.items =
        ARENA_COPY(&profile->arena, tally.long_spans.items, tally.long_spans.count);
    VEC_FREE(&tally.long_spans);
    VEC_FREE(&tally.placed);
}

struct family_job {
    const struct profile *profile;
    name_id *families;
    atomic_size_t next;
};

// The functions from a snapshot have their families already.
static void name_families(void *context)
{
    enum {
        BATCH = 256
    };
    struct family_job *job = context;
    const struct profile_rows *functions = &job->profile->functions;
    struct buffer family = {0};
    for (size_t first; (first = atomic_fetch_add(&job->next, BATCH)) < functions->count;) {
        for (size_t i = first; i < MIN(first + BATCH, functions->count); i++) {
            str symbol = profile_text(job->profile, functions->items[i].name);
            if (functions->items[i].family == NO_INDEX)
                job->families[i] =
                    names_intern(job->profile->names, family_of_symbol(symbol, &family));
        }
    }
    buffer_free(&family);
}

static void add_family_costs(struct profile *profile, struct compiler_pass *pass)
{
    cost_list costs = {0};
    VEC_EACH (function, &pass->costs[ROW_FUNCTION]) {
        struct cost *cost = cost_of(&costs, &profile->function_families,
                                    profile->functions.items[function->row].family);
        cost->count += function->count;
        cost->total_ns = cost->self_ns += function->self_ns;
    }
    keep_costs(profile, pass, ROW_FUNCTION_FAMILY, &costs);
}

void tally_function_families(struct profile *profile, int threads)
{
    struct family_job job = {profile, memory_zeroed(profile->functions.count, sizeof(name_id)), 0};
    threads_run(threads, name_families, &job);
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct profile_row *function = &profile->functions.items[i];
        function->count = MAX(function->count, 1);
        if (function->family == NO_INDEX)
            function->family = rows_find(&profile->function_families, job.families[i]);
        struct profile_row *family = &profile->function_families.items[function->family];
        family->count += function->count;
        family->self_ns += function->self_ns;
        family->codegen_ns += function->codegen_ns;
        family->device_ns += function->device_ns;
    }
    VEC_EACH (pass, &profile->passes)
        add_family_costs(profile, pass);
    free(job.families);
}
