#include "build_time/includes/translation.h"

#include "common/base/path.h"

enum {
    MAX_INCLUDE_DEPTH = 1000 // compilers stop at 200
};

static uint32_t *new_indexes(size_t count)
{
    uint32_t *indexes = memory_zeroed(count + 1, sizeof *indexes);
    memset(indexes, 0xFF, count * sizeof *indexes);
    return indexes;
}

str unit_file_path(const struct profile *profile, const struct unit *unit, name_id file,
                   struct arena *arena)
{
    str path = profile_text(profile, file);
    if (!unit->directory || str_starts(path, "/"))
        return path;
    return str_from(path_absolute(arena, path_join(arena, unit->directory, path.data)));
}

name_id unit_file_name(const struct profile *profile, const struct unit *unit, name_id file)
{
    struct arena scratch = {0};
    name_id name = names_intern(profile->names, unit_file_path(profile, unit, file, &scratch));
    arena_free(&scratch);
    return name;
}

// False if a file cannot be read, or its name meant another file in an earlier unit.
static bool read_files(struct include_study *study, const struct unit *unit,
                       const struct include_graph *graph)
{
    struct arena scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < graph->nodes.count; i++) {
        name_id name = graph->nodes.items[i].file;
        str path = unit_file_path(study->index.profile, unit, name, &scratch);
        uint32_t position = symbol_index_add(&study->index, name, path);
        const struct indexed_file *file = &study->index.files.items[position];
        ok = file->is_readable && str_equal(file->path, path);
    }
    arena_free(&scratch);
    return ok;
}

static bool have_same_includes(const struct include_graph *a, const struct include_graph *b)
{
    if (a->nodes.count != b->nodes.count || a->edges.count != b->edges.count)
        return false;
    for (size_t i = 0; i < a->nodes.count; i++)
        if (a->nodes.items[i].file != b->nodes.items[i].file)
            return false;
    for (size_t i = 0; i < a->edges.count; i++) {
        const struct include_edge *first = &a->edges.items[i], *second = &b->edges.items[i];
        if (first->from != second->from || first->to != second->to ||
            first->is_doubtful != second->is_doubtful)
            return false;
    }
    return true;
}

// Most architectures of a unit include the same, and are studied as one.
static void add_graph(struct include_study *study, size_t first, struct translation added,
                      include_graphs *spare)
{
    for (size_t i = first; i < study->translations.count; i++) {
        struct translation *same = &study->translations.items[i];
        if (!have_same_includes(&same->graph, &added.graph))
            continue;
        for (size_t node = 0; node < added.graph.nodes.count; node++)
            same->graph.nodes.items[node].self_ns += added.graph.nodes.items[node].self_ns;
        same->total_ns += added.total_ns;
        VEC_PUSH(spare, added.graph);
        return;
    }
    VEC_PUSH(&study->translations, added);
}

void study_add_unit(struct include_study *study, const struct unit *unit, bool may_change)
{
    include_graphs graphs = unit_include_graphs(study->index.profile, unit), spare = {0};
    VEC_EACH (graph, &graphs)
        may_change = may_change && graph->is_complete && read_files(study, unit, graph);
    size_t first = study->translations.count;
    VEC_EACH (graph, &graphs) {
        if (may_change) {
            int64_t share_ns = unit->times.total_ns / (int64_t)graphs.count;
            add_graph(study, first,
                      (struct translation){.unit = unit, .graph = *graph, .total_ns = share_ns},
                      &spare);
            continue;
        }
        VEC_EACH (node, &graph->nodes)
            map_put(&study->unstudied, node->file, 0);
        VEC_PUSH(&spare, *graph);
    }
    include_graphs_free(&spare);
    VEC_FREE(&graphs);
}

static void prepare(struct include_study *study, struct translation *translation)
{
    const struct include_graph *graph = &translation->graph;
    struct arena *arena = &study->arena;
    size_t count = graph->nodes.count;
    translation->files = new_indexes(count);
    translation->nodes = new_indexes(study->index.files.count);
    translation->cuts = new_indexes(graph->edges.count);
    translation->edges = ARENA_ARRAY(arena, index_list, count);
    translation->includers = ARENA_ARRAY(arena, index_list, count);
    translation->sizes = ARENA_ARRAY(arena, uint32_t, count);
    translation->public_headers = ARENA_ARRAY(arena, uint32_t, count);
    translation->is_needed = ARENA_ARRAY(arena, bool, count);
    translation->is_paid = ARENA_ARRAY(arena, bool, count);
    for (uint32_t node = 0; node < count; node++) {
        uint32_t file = map_get(&study->index.files_by_name, graph->nodes.items[node].file);
        translation->files[node] = file;
        translation->nodes[file] = node;
    }
    // Forced includes come before the source's own.
    for (int is_forced = 1; is_forced >= 0; is_forced--) {
        for (uint32_t i = 0; i < graph->edges.count; i++) {
            const struct include_edge *edge = &graph->edges.items[i];
            if (edge->is_forced != is_forced)
                continue;
            ARENA_PUSH(arena, &translation->edges[edge->from], i);
            if (!edge->is_doubtful)
                ARENA_PUSH(arena, &translation->includers[edge->to], edge->from);
        }
    }
    translation->before = translation_walk(study, translation);
}

void study_prepare(struct include_study *study)
{
    symbol_index_finish(&study->index);
    VEC_EACH (translation, &study->translations)
        prepare(study, translation);
    study->file_needs = ARENA_ARRAY(&study->arena, need_list *, study->index.files.count);
    study->prerequisites = ARENA_ARRAY(&study->arena, need_list *, study->index.symbols.count);
    study->tensor_uses = ARENA_ARRAY(&study->arena, uint8_t, study->index.files.count);
}

void study_free(struct include_study *study)
{
    include_graphs graphs = {0};
    VEC_EACH (translation, &study->translations) {
        VEC_PUSH(&graphs, translation->graph);
        free(translation->files);
        free(translation->nodes);
        free(translation->cuts);
        walk_times_free(&translation->before);
    }
    include_graphs_free(&graphs);
    VEC_FREE(&study->translations);
    VEC_FREE(&study->cuts);
    VEC_FREE(&study->additions);
    map_free(&study->unstudied);
    symbol_index_free(&study->index);
    arena_free(&study->arena);
}

bool translation_is_cut(const struct include_study *study, const struct translation *translation,
                        uint32_t edge)
{
    uint32_t cut = translation->cuts[edge];
    return cut != NO_INDEX && study->cuts.items[cut].is_active;
}

static void push_unmarked(index_list *queue, uint32_t node, bool *marks)
{
    if (node == NO_INDEX || marks[node])
        return;
    marks[node] = true;
    VEC_PUSH(queue, node);
}

int64_t translation_mark(const struct include_study *study, const struct translation *translation,
                         uint32_t node, unsigned follow, bool *marks)
{
    const struct include_graph *graph = &translation->graph;
    index_list queue = {0};
    int64_t total_ns = 0;
    push_unmarked(&queue, node, marks);
    for (size_t i = 0; i < queue.count; i++) {
        node = queue.items[i];
        total_ns += graph->nodes.items[node].self_ns;
        VEC_EACH (edge, &translation->edges[node])
            if (((follow & FOLLOW_CUT) || !translation_is_cut(study, translation, *edge)) &&
                ((follow & FOLLOW_DOUBTFUL) || !graph->edges.items[*edge].is_doubtful))
                push_unmarked(&queue, graph->edges.items[*edge].to, marks);
        if (!(follow & FOLLOW_ADDED))
            continue;
        VEC_EACH (addition, &study->additions)
            if (addition->file == translation->files[node])
                push_unmarked(&queue, translation->nodes[addition->header], marks);
    }
    VEC_FREE(&queue);
    return total_ns;
}

int64_t translation_extra_ns(const struct include_study *study,
                             const struct translation *translation, uint32_t node,
                             const bool *marks)
{
    size_t count = translation->graph.nodes.count;
    bool *copy = memory_zeroed(count, sizeof *copy);
    if (marks)
        memcpy(copy, marks, count);
    int64_t extra_ns =
        translation_mark(study, translation, node, FOLLOW_CUT | FOLLOW_DOUBTFUL, copy);
    free(copy);
    return extra_ns;
}

bool translation_reaches(const struct include_study *study, const struct translation *translation,
                         uint32_t from, uint32_t to, unsigned follow)
{
    bool *marks = memory_zeroed(translation->graph.nodes.count, sizeof *marks);
    translation_mark(study, translation, from, follow, marks);
    bool reaches = marks[to];
    free(marks);
    return reaches;
}

uint32_t translation_size(const struct include_study *study, const struct translation *translation,
                          uint32_t node)
{
    if (translation->sizes[node])
        return translation->sizes[node];
    size_t count = translation->graph.nodes.count;
    bool *marks = memory_zeroed(count, sizeof *marks);
    translation_mark(study, translation, node, FOLLOW_CUT, marks);
    for (size_t i = 0; i < count; i++)
        translation->sizes[node] += marks[i];
    free(marks);
    return translation->sizes[node];
}

struct include_walk {
    const struct include_study *study;
    const struct translation *translation;
    struct walk_times times;
    uint32_t clock, depth;
};

static void visit(struct include_walk *walk, uint32_t node);

// Those in place of `cut`, or with NO_INDEX those that follow the file's other includes.
static void visit_additions(struct include_walk *walk, uint32_t node, uint32_t cut)
{
    VEC_EACH (addition, &walk->study->additions)
        if (addition->file == walk->translation->files[node] &&
            (addition->line ? cut == NO_INDEX : cut == addition->cut))
            visit(walk, walk->translation->nodes[addition->header]);
}

static void reach_code(struct include_walk *walk, uint32_t node)
{
    if (walk->times.ready[node] != NO_INDEX)
        return;
    visit_additions(walk, node, NO_INDEX);
    walk->times.ready[node] = walk->clock++;
}

static void visit(struct include_walk *walk, uint32_t node)
{
    if (node == NO_INDEX || walk->times.entered[node] != NO_INDEX ||
        walk->depth >= MAX_INCLUDE_DEPTH)
        return;
    walk->depth++;
    const struct translation *translation = walk->translation;
    walk->times.entered[node] = walk->clock++;
    VEC_EACH (index, &translation->edges[node]) {
        const struct include_edge *edge = &translation->graph.edges.items[*index];
        if (edge->line > translation_file(walk->study, translation, node)->contents.first_code_line)
            reach_code(walk, node);
        walk->times.passed[*index] = walk->clock++;
        if (translation_is_cut(walk->study, translation, *index))
            visit_additions(walk, node, translation->cuts[*index]);
        else if (!edge->is_doubtful)
            visit(walk, edge->to);
    }
    reach_code(walk, node);
    walk->times.left[node] = walk->clock++;
    walk->depth--;
}

struct walk_times translation_walk(const struct include_study *study,
                                   const struct translation *translation)
{
    const struct include_graph *graph = &translation->graph;
    struct include_walk walk = {
        .study = study,
        .translation = translation,
        .times = {new_indexes(graph->nodes.count), new_indexes(graph->nodes.count),
                  new_indexes(graph->edges.count), new_indexes(graph->nodes.count)},
    };
    visit(&walk, 0);
    return walk.times;
}

void walk_times_free(struct walk_times *times)
{
    free(times->entered);
    free(times->left);
    free(times->passed);
    free(times->ready);
    *times = (struct walk_times){0};
}

bool include_may_find(str name, str path)
{
    size_t dots = str_find_last(name, "./");
    if (dots != STR_NOT_FOUND)
        name = str_drop(name, dots + strlen("./"));
    if (name.length >= path.length)
        return str_equal(name, path);
    size_t start = path.length - name.length;
    return path.data[start - 1] == '/' && str_equal(str_drop(path, start), name);
}
