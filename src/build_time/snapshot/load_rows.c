#include "build_time/snapshot/load_rows.h"

// The template that may turn out to be the one asked for: the first of those that match best.
struct focus {
    int64_t id; // -1 if none matches
    enum match match;
};

// The launcher's passes are made again from its records.
static void load_passes(struct sheet_reader *reader)
{
    struct profile *profile = reader->profile;
    struct map keys = {0};
    union stored row;
    for (sheet_select(reader, SHEET_PASSES, NULL); sheet_next(reader, &row);) {
        size_t id = keys.count;
        if (map_get_or_put(&keys, pass_key(&row.pass), id) != id)
            sheet_refuse(reader, "ordinal");
        bool is_kept = row.pass.tool != TOOL_LAUNCHER;
        VEC_PUSH(&reader->indexes[SHEET_PASSES],
                 is_kept ? (uint32_t)profile->passes.count : NO_INDEX);
        if (is_kept)
            VEC_PUSH(&profile->passes, row.pass);
    }
    map_free(&keys);
}

static void load_landmarks(struct sheet_reader *reader)
{
    struct profile *profile = reader->profile;
    union stored row;
    VEC(struct long_span) long_spans = {0};
    uint32_t owner = NO_INDEX;
    sheet_select(reader, SHEET_LANDMARKS, NULL);
    for (bool more = true; more;) {
        more = sheet_next(reader, &row);
        if (owner != NO_INDEX && (!more || row.long_span.pass != owner)) {
            struct compiler_pass *pass = &profile->passes.items[owner];
            pass->long_spans.items =
                ARENA_COPY(&profile->arena, long_spans.items, long_spans.count);
            pass->long_spans.count = long_spans.count;
            long_spans.count = 0;
        }
        if (more) {
            owner = row.long_span.pass;
            VEC_PUSH(&long_spans, row.long_span.long_span);
        }
    }
    VEC_FREE(&long_spans);
}

static struct profile_row *add_row(struct sheet_reader *reader, enum row_kind kind,
                                   const struct profile_row *more)
{
    struct profile_rows *rows = &reader->profile->rows[kind];
    uint32_t index = rows_find(rows, more->name);
    struct profile_row *row = &rows->items[index];
    VEC_PUSH(&reader->indexes[reader->sheet], index);
    if (kind <= ROW_HEADER && (!more->passes || row->passes + more->passes < row->passes))
        sheet_refuse(reader, "passes");
    row->passes += more->passes;
    row->count += more->count;
    row->total_ns += more->total_ns;
    row->self_ns += more->self_ns;
    row->device_ns += more->device_ns;
    row->codegen_ns += more->codegen_ns;
    row->recursive_ns += more->recursive_ns;
    row->depth = MAX(row->depth, more->depth);
    if (kind == ROW_TEMPLATE || kind == ROW_FUNCTION)
        row->family = more->family;
    return row;
}

static void load_plain_rows(struct sheet_reader *reader, enum row_kind kind)
{
    union stored row;
    for (sheet_select(reader, sheet_of_rows(kind), NULL); sheet_next(reader, &row);)
        add_row(reader, kind, &row.row.row);
}

static void offer_focus(struct focus *focus, enum match match, size_t id)
{
    if (match > focus->match)
        *focus = (struct focus){(int64_t)id, match};
}

static struct focus load_templates(struct sheet_reader *reader, const struct query *query)
{
    struct profile *profile = reader->profile;
    struct focus focus = {-1, MATCH_NONE};
    index_list unresolved = {0}; // rows whose longest_parent is still this snapshot's id
    union stored stored;
    for (sheet_select(reader, SHEET_TEMPLATES, NULL); sheet_next(reader, &stored);) {
        struct profile_row *more = &stored.row.row, *row = add_row(reader, ROW_TEMPLATE, more);
        const struct compiler_pass *worst = &profile->passes.items[stored.row.longest_pass];
        if (worst->tool == TOOL_LLD)
            sheet_refuse(reader, "longest_pass");
        more->longest_pass = pass_key(worst);
        row_offer_location(row, more->location, profile->names);
        if (row_offer_longest(row, more))
            VEC_PUSH(&unresolved, (uint32_t)(row - profile->templates.items));
        if (query)
            offer_focus(&focus, query_match(query, profile_text(profile, row->name)),
                        reader->indexes[SHEET_TEMPLATES].count - 1);
    }
    VEC_EACH (index, &unresolved)
        sheet_resolve(reader, SHEET_TEMPLATES, "longest_parent",
                      &profile->templates.items[*index].longest_parent);
    VEC_FREE(&unresolved);
    return focus;
}

// From the table that has been selected. The costs of a pass are stored together.
static void load_costs(struct sheet_reader *reader, enum row_kind kind)
{
    struct profile *profile = reader->profile;
    VEC(struct cost) costs = {0};
    uint32_t owner = NO_INDEX;
    union stored row;
    for (bool more = true; more;) {
        more = sheet_next(reader, &row);
        if (owner != NO_INDEX && (!more || row.cost.pass != owner)) {
            struct costs *kept = &profile->passes.items[owner].costs[kind];
            if (kept->count)
                sheet_refuse(reader, "pass");
            *kept =
                (struct costs){ARENA_COPY(&profile->arena, costs.items, costs.count), costs.count};
            costs.count = 0;
        }
        if (more) {
            owner = row.cost.pass;
            VEC_PUSH(&costs, row.cost.cost);
        }
    }
    VEC_FREE(&costs);
}

static void load_tree(struct sheet_reader *reader, enum sheet_id id, struct branches *tree)
{
    union stored row;
    for (sheet_select(reader, id, NULL); sheet_next(reader, &row);)
        if (sheet_resolve(reader, id, "parent", &row.branch.parent))
            VEC_PUSH(&reader->indexes[id], branches_add(tree, row.branch));
}

static void select_in_focus(struct sheet_reader *reader, enum sheet_id id, const char *condition,
                            struct focus focus)
{
    sheet_select(reader, id, reader->profile->keeps_detail ? NULL : condition);
    if (reader->select && !reader->profile->keeps_detail)
        sqlite3_bind_int64(reader->select, 1, focus.id);
}

// These two tables are most of a snapshot's rows, and only a question about one template needs
// more of them than the major costs.
static void load_template_detail(struct sheet_reader *reader, struct focus focus)
{
    select_in_focus(reader, SHEET_TEMPLATE_COSTS, "is_major OR template = ?1", focus);
    load_costs(reader, ROW_TEMPLATE);
    if (!reader->profile->keeps_detail && focus.id < 0)
        return;
    union stored row;
    select_in_focus(reader, SHEET_TEMPLATE_PAIRS, "template = ?1 OR parent = ?1", focus);
    while (sheet_next(reader, &row))
        branches_add(&reader->profile->template_pairs, row.branch);
}

void load_rows(struct sheet_reader *reader, const struct snapshot_options *options)
{
    static const enum row_kind with_costs[] = {ROW_FAMILY, ROW_HEADER, ROW_FUNCTION};
    load_passes(reader);
    load_landmarks(reader);
    for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
        if (kind != ROW_TEMPLATE)
            load_plain_rows(reader, kind);
    for (size_t i = 0; i < COUNT_OF(with_costs); i++) {
        sheet_select(reader, sheet_of_costs(with_costs[i]), NULL);
        load_costs(reader, with_costs[i]);
    }
    load_tree(reader, SHEET_FAMILY_TREE, &reader->profile->family_tree);
    load_tree(reader, SHEET_INCLUDE_TREE, &reader->profile->include_tree);
    if (!options->skips_templates)
        load_template_detail(reader, load_templates(reader, options->focus));
}
