// No trace can tell whether an include is needed, but a compile can. So the includes in the
// project's files that would save most if they went are simply tried.
#include "build_time/fix/candidates.h"
#include "build_time/fix/include_edits.h"
#include "build_time/fix/project_files.h"
#include "build_time/includes/translation.h"
#include "common/base/quantity.h"

enum {
    MAX_UNITS = 100, // whose graphs are searched
    MAX_CANDIDATES = 24,
    MIN_SAVING_PERCENT = 4, // of the units that it speeds up
    MIN_SAVING_NS = 50 * NS_PER_MS,
};

// An include of one header: in one file, or in all of the project's that a unit reads.
struct costly_include {
    name_id header;
    VEC(name_id) includers;
    int64_t saved_ns, units_ns;
};

struct include_search {
    struct fix_session *session;
    VEC(struct costly_include) found;
    struct map by_key;
    struct map is_editable; // by file
};

static bool is_editable(struct include_search *search, name_id file)
{
    if (map_get(&search->is_editable, file) == MAP_ABSENT) {
        const struct fix_session *session = search->session;
        str path = profile_text(session->profile, file);
        map_put(&search->is_editable, file,
                is_own_file(session->profile, path) && !project_file_objection(session, path.data));
    }
    return map_get(&search->is_editable, file);
}

static void add_saving(struct include_search *search, const struct unit *unit,
                       const include_graphs *graphs, const struct include_change *change)
{
    int64_t saved_ns = 0;
    VEC_EACH (graph, graphs)
        saved_ns += include_graph_saved_ns(graph, change);
    if (saved_ns < unit->times.total_ns / 100)
        return;
    struct arena *arena = search->session->arena;
    name_id header = unit_file_name(search->session->profile, unit, change->removed.items[0].to);
    uint64_t key = header;
    VEC_EACH (removed, &change->removed)
        key = (key * UINT64_C(0x100000001b3) +
               unit_file_name(search->session->profile, unit, removed->from)) &
              INT64_MAX;
    uint32_t index = map_get_or_put(&search->by_key, key, search->found.count);
    if (index == search->found.count) {
        struct costly_include include = {.header = header};
        VEC_EACH (removed, &change->removed)
            ARENA_PUSH(arena, &include.includers,
                       unit_file_name(search->session->profile, unit, removed->from));
        ARENA_PUSH(arena, &search->found, include);
    }
    search->found.items[index].saved_ns += saved_ns;
    search->found.items[index].units_ns += unit->times.total_ns;
}

static int compare_refs(const void *a, const void *b, void *names)
{
    const struct include_ref *first = a, *second = b;
    int order = names_compare(names, first->to, second->to);
    return order ? order : names_compare(names, first->from, second->from);
}

// All the includes in the project's files, in order of their headers. The caller frees `removed`.
static struct include_change list_includes(struct include_search *search, const struct unit *unit,
                                           const include_graphs *graphs)
{
    struct include_change all = {0};
    struct map seen = {0};
    VEC_EACH (graph, graphs) {
        VEC_EACH (edge, &graph->edges) {
            const struct include_ref ref = {graph->nodes.items[edge->from].file,
                                            graph->nodes.items[edge->to].file};
            if (edge->is_forced ||
                !is_editable(search, unit_file_name(search->session->profile, unit, ref.from)))
                continue;
            size_t count = all.removed.count;
            if (map_get_or_put(&seen, map_pair(ref.from, ref.to), count) == count)
                VEC_PUSH(&all.removed, ref);
        }
    }
    map_free(&seen);
    VEC_SORT_WITH(&all.removed, compare_refs, search->session->profile->names);
    return all;
}

static void search_unit(struct include_search *search, const struct unit *unit)
{
    include_graphs graphs = unit_include_graphs(search->session->profile, unit);
    struct include_change all = list_includes(search, unit, &graphs);
    for (size_t first = 0, end = 0; first < all.removed.count; first = end) {
        struct include_ref *refs = all.removed.items;
        for (; end < all.removed.count && refs[end].to == refs[first].to; end++)
            add_saving(search, unit, &graphs,
                       &(struct include_change){.removed = {.items = refs + end, .count = 1}});
        const struct include_change everywhere = {
            .removed = {.items = refs + first, .count = end - first}};
        if (end - first > 1)
            add_saving(search, unit, &graphs, &everywhere);
    }
    VEC_FREE(&all.removed);
    include_graphs_free(&graphs);
}

// The file is read again, since a trace may have no lines and the file may have changed. Of several
// lines under different conditions it is not known which were compiled.
static bool drop_include(const struct fix_session *session, struct include_ref ref,
                         struct edit *edit)
{
    struct arena *arena = session->arena;
    struct edited_file file;
    if (!edited_file_read(profile_text(session->profile, ref.from).data, arena, &file))
        return false;
    struct file_declarations contents =
        declarations_read(cxx_lexable_copy(file.bytes, arena), arena);
    size_t count = 0;
    bool is_conditional = false;
    VEC_EACH (line, &contents.includes) {
        if (!include_may_find(line->name, profile_text(session->profile, ref.to)))
            continue;
        if (line->is_fixed)
            return false;
        edit_replace_lines(edit, &file, line->line, 1, "", arena);
        is_conditional = is_conditional || line->is_conditional;
        count++;
    }
    return count == 1 || (count && !is_conditional);
}

static void add_candidate(struct fix_session *session, const struct costly_include *include,
                          string_list *files)
{
    struct arena *arena = session->arena;
    struct candidate candidate = {.rule = "drop-include", .estimate_ns = include->saved_ns};
    struct edit edit = {.title = "Drop an include"};
    VEC_EACH (includer, &include->includers) {
        const struct include_ref ref = {*includer, include->header};
        ARENA_PUSH(arena, files, profile_text(session->profile, *includer).data);
        if (!drop_include(session, ref, &edit))
            return;
    }
    edit.title = include_edit_title(&edit, arena);
    ARENA_PUSH(arena, &candidate.edits, edit);
    ARENA_PUSH(arena, &session->candidates, candidate);
}

static int compare_units(const void *a, const void *b)
{
    const struct fix_unit *first = *(struct fix_unit *const *)a;
    const struct fix_unit *second = *(struct fix_unit *const *)b;
    int order = COMPARE(second->profiled_ns, first->profiled_ns);
    return order ? order : COMPARE(first, second);
}

static int compare_includes(const void *a, const void *b, void *names)
{
    const struct costly_include *first = a, *second = b;
    int order = COMPARE(second->saved_ns, first->saved_ns);
    if (!order)
        order = names_compare(names, first->header, second->header);
    if (!order)
        order = names_compare(names, first->includers.items[0], second->includers.items[0]);
    return order ? order : COMPARE(first->includers.count, second->includers.count);
}

void candidates_search_includes(struct fix_session *session, string_list *files)
{
    struct include_search search = {.session = session};
    fix_unit_list units = {0};
    VEC_EACH (unit, &session->units)
        ARENA_PUSH(session->arena, &units, unit);
    VEC_SORT(&units, compare_units);
    for (size_t i = 0; i < MIN(units.count, MAX_UNITS); i++)
        search_unit(&search, units.items[i]->unit);
    VEC_SORT_WITH(&search.found, compare_includes, session->profile->names);
    size_t limit = session->candidates.count + MAX_CANDIDATES;
    VEC_EACH (include, &search.found) {
        int64_t needed_ns = MAX(include->units_ns / 100 * MIN_SAVING_PERCENT, MIN_SAVING_NS);
        if (include->saved_ns >= needed_ns && session->candidates.count < limit)
            add_candidate(session, include, files);
    }
    map_free(&search.by_key);
    map_free(&search.is_editable);
}
