#include "build_time/includes/clashes.h"

#include "build_time/includes/leaks.h"
#include "build_time/includes/symbols.h"
#include "build_time/includes/translation.h"
#include "common/base/argv.h"

struct file_edge {
    uint32_t from, to;
};

// What a unit reads for any architecture, as positions in the symbol index.
struct unit_files {
    const struct unit *unit; // null until it is read
    index_list files;        // its source is the first
    index_list own_files;
    struct map has_file;
    VEC(struct file_edge) own_edges; // to the project's own files
    bool is_readable;
};

struct clash_finder {
    struct symbol_index index;
    struct unit_files *units;
    VEC(struct file_leaks) leaks; // for each file; empty until asked for
};

struct clash_finder *clash_finder_create(const struct profile *profile)
{
    struct clash_finder *finder = memory_zeroed(1, sizeof *finder);
    finder->index.profile = profile;
    finder->units = memory_zeroed(profile->units.count + 1, sizeof *finder->units);
    return finder;
}

void clash_finder_free(struct clash_finder *finder)
{
    for (size_t i = 0; i < finder->index.profile->units.count; i++) {
        VEC_FREE(&finder->units[i].files);
        VEC_FREE(&finder->units[i].own_files);
        VEC_FREE(&finder->units[i].own_edges);
        map_free(&finder->units[i].has_file);
    }
    VEC_EACH (leaks, &finder->leaks)
        file_leaks_free(leaks);
    VEC_FREE(&finder->leaks);
    symbol_index_free(&finder->index);
    free(finder->units);
    free(finder);
}

static bool reads(const struct unit_files *unit, uint32_t file)
{
    return map_get(&unit->has_file, file) != MAP_ABSENT;
}

// One file may have several spellings, so it is known by its whole path.
static uint32_t add_file(struct clash_finder *finder, const struct unit *unit, name_id name)
{
    const struct profile *profile = finder->index.profile;
    name_id path = unit_file_name(profile, unit, name);
    uint32_t file = symbol_index_add(&finder->index, path, profile_text(profile, path));
    if (file == finder->leaks.count)
        VEC_PUSH(&finder->leaks, (struct file_leaks){0});
    return file;
}

static const struct unit_files *read_unit(struct clash_finder *finder, uint32_t position)
{
    struct unit_files *unit = &finder->units[position];
    if (unit->unit)
        return unit;
    unit->unit = &finder->index.profile->units.items[position];
    include_graphs graphs = unit_include_graphs(finder->index.profile, unit->unit);
    unit->is_readable = graphs.count > 0;
    VEC_EACH (graph, &graphs) {
        uint32_t *files = memory_zeroed(graph->nodes.count, sizeof *files);
        VEC_EACH (node, &graph->nodes) {
            uint32_t file = add_file(finder, unit->unit, node->file);
            files[node - graph->nodes.items] = file;
            unit->is_readable &= finder->index.files.items[file].is_readable;
            if (!reads(unit, file))
                VEC_PUSH(&unit->files, file);
            map_put(&unit->has_file, file, 0);
        }
        VEC_EACH (edge, &graph->edges) {
            const struct file_edge pair = {files[edge->from], files[edge->to]};
            if (finder->index.files.items[pair.to].is_own)
                VEC_PUSH(&unit->own_edges, pair);
        }
        free(files);
    }
    VEC_EACH (file, &unit->files)
        if (finder->index.files.items[*file].is_own)
            VEC_PUSH(&unit->own_files, *file);
    include_graphs_free(&graphs);
    return unit;
}

static const struct file_leaks *leaks_of(struct clash_finder *finder, uint32_t file)
{
    struct file_leaks *leaks = &finder->leaks.items[file];
    if (!leaks->words.count)
        *leaks = file_leaks_read(finder->index.files.items[file].text);
    return leaks;
}

static bool mentions(struct clash_finder *finder, uint32_t file, str word)
{
    return map_get(&leaks_of(finder, file)->words, hash_key(word)) != MAP_ABSENT;
}

// A library is configured through its conditions, so the rest of it need not be searched.
static bool depends_on_macro(struct clash_finder *finder, uint32_t position, str macro)
{
    const struct indexed_file *file = &finder->index.files.items[position];
    if (file->is_own)
        return mentions(finder, position, macro);
    if (map_get(&finder->index.tested_macros, hash_key(macro)) == MAP_ABSENT)
        return false;
    VEC_EACH (tested, &file->contents.tested_macros)
        if (str_equal(*tested, macro))
            return true;
    return false;
}

// It may be repeated, with the same meaning.
static bool is_alias(const struct declared_name *declaration)
{
    return declaration->kind == DECLARES_ALIAS || declaration->kind == DECLARES_USING ||
           declaration->kind == DECLARES_NAMESPACE_ALIAS;
}

static bool is_definition(const struct declared_name *declaration)
{
    if (declaration->kind == DECLARES_FUNCTION)
        return declaration->has_body;
    return declaration->kind == DECLARES_CLASS || declaration->kind == DECLARES_VALUE ||
           is_alias(declaration);
}

static bool is_specialization(const struct declared_name *declaration)
{
    return declaration->kind == DECLARES_SPECIALIZATION ||
           str_starts(declaration->text, "template <>") ||
           str_starts(declaration->text, "template<>");
}

// Whether one of the unit's files has the same macro, macro call or using-directive.
static bool repeats(const struct symbol_index *index, const struct unit_files *unit,
                    const struct declared_name *declaration)
{
    uint32_t next = map_get(&index->by_name, hash_key(declaration->name));
    if (declaration->kind == DECLARES_USING_NAMESPACE)
        next = map_get(&index->usings, declaration->scope);
    if (declaration->kind == DECLARES_MACRO_CALL)
        next = map_get(&index->macro_calls, declaration->scope);
    for (; next != NO_INDEX; next = index->symbols.items[next].next) {
        const struct symbol *other = &index->symbols.items[next];
        if (other->declaration.kind == declaration->kind && reads(unit, other->file) &&
            str_equal(str_trim(other->declaration.text), str_trim(declaration->text)))
            return true;
    }
    return false;
}

// Two units as one: `owner` has the declarations in question.
struct unit_pair {
    const struct unit_files *owner, *other;
    bool is_owner_first;
    index_list others_own; // the project's files that only the other reads
};

static bool other_mentions(struct clash_finder *finder, struct unit_pair pair, str word)
{
    VEC_EACH (file, &pair.others_own)
        if (mentions(finder, *file, word))
            return true;
    return false;
}

// An overload counts, since it could take calls from the other. Any other name already gets along
// with the files that its owner reads.
static bool redefines(const struct symbol_index *index, struct unit_pair pair,
                      const struct declared_name *declaration)
{
    for (uint32_t next = map_get(&index->by_name, hash_key(declaration->name)); next != NO_INDEX;
         next = index->symbols.items[next].next) {
        const struct symbol *symbol = &index->symbols.items[next];
        const struct declared_name *other = &symbol->declaration;
        if (other->scope != declaration->scope || !reads(pair.other, symbol->file) ||
            (declaration->kind != DECLARES_FUNCTION && reads(pair.owner, symbol->file)))
            continue;
        bool is_same =
            other->kind == declaration->kind && str_equal(other->text, declaration->text);
        if (!is_definition(declaration)) {
            if (is_same && other->has_body)
                return true;
        } else if (is_definition(other) && !(is_same && is_alias(other))) {
            return true;
        }
    }
    return false;
}

// Whether the other uses the name for what a header has in another namespace. The owner's would
// hide that, or make it ambiguous.
static bool hides(struct clash_finder *finder, struct unit_pair pair,
                  const struct declared_name *declaration)
{
    const struct symbol_index *index = &finder->index;
    if (!other_mentions(finder, pair, declaration->name))
        return false;
    bool has_namesake = false;
    for (uint32_t next = map_get(&index->by_name, hash_key(declaration->name)); next != NO_INDEX;
         next = index->symbols.items[next].next) {
        const struct symbol *symbol = &index->symbols.items[next];
        if (!reads(pair.other, symbol->file))
            continue;
        bool is_its_own =
            index->files.items[symbol->file].is_own && !reads(pair.owner, symbol->file);
        if (is_its_own || symbol->declaration.scope == declaration->scope)
            return false;
        has_namesake = true;
    }
    return has_namesake;
}

// A specialization must precede its uses. Sources that each have one are taken to use their own.
static bool comes_too_late(struct clash_finder *finder, struct unit_pair pair, str name)
{
    VEC_EACH (file, &pair.others_own)
        VEC_EACH (other, &finder->index.files.items[*file].contents.declarations)
            if (is_specialization(other) && str_equal(other->name, name))
                return false;
    return other_mentions(finder, pair, name);
}

// A header that both read is read once, with the macros of the first.
static bool macro_reaches(struct clash_finder *finder, struct unit_pair pair, str macro)
{
    VEC_EACH (file, &pair.other->files) {
        if (reads(pair.owner, *file)) {
            if (depends_on_macro(finder, *file, macro))
                return true;
        } else if (pair.is_owner_first && mentions(finder, *file, macro)) {
            return true;
        }
    }
    return false;
}

static bool declaration_disturbs(struct clash_finder *finder, struct unit_pair pair,
                                 const struct declared_name *declaration)
{
    const struct symbol_index *index = &finder->index;
    switch (declaration->kind) {
    case DECLARES_MACRO:
        return !repeats(index, pair.other, declaration) &&
               macro_reaches(finder, pair, declaration->name);
    case DECLARES_USING_NAMESPACE:
        return pair.is_owner_first && !repeats(index, pair.other, declaration);
    case DECLARES_MACRO_CALL:
        return repeats(index, pair.other, declaration);
    default:
        break;
    }
    if (redefines(index, pair, declaration))
        return true;
    if (is_specialization(declaration))
        return !pair.is_owner_first && comes_too_late(finder, pair, declaration->name);
    bool is_name = is_definition(declaration) || declaration->kind == DECLARES_FUNCTION;
    return pair.is_owner_first && is_name && hides(finder, pair, declaration);
}

static bool other_undefines(struct clash_finder *finder, struct unit_pair pair, str macro)
{
    VEC_EACH (file, &pair.others_own)
        VEC_EACH (undefined, &leaks_of(finder, *file)->undefined_macros)
            if (str_equal(*undefined, macro))
                return true;
    return false;
}

static bool leaks_conflict(const struct file_leaks *a, const struct file_leaks *b)
{
    VEC_EACH (first, &a->shared_arrays)
        VEC_EACH (second, &b->shared_arrays)
            if (str_equal(first->name, second->name) &&
                (!first->type || first->type != second->type))
                return true;
    VEC_EACH (first, &a->instantiations)
        VEC_EACH (second, &b->instantiations)
            if (*first == *second)
                return true;
    return false;
}

static bool own_file_disturbs(struct clash_finder *finder, struct unit_pair pair, uint32_t position)
{
    const struct file_declarations *contents = &finder->index.files.items[position].contents;
    VEC_EACH (declaration, &contents->declarations) {
        bool is_guard =
            declaration->kind == DECLARES_MACRO && str_equal(declaration->name, contents->guard);
        if (declaration_disturbs(finder, pair, declaration) ||
            (is_guard && repeats(&finder->index, pair.other, declaration)))
            return true;
    }
    const struct file_leaks *leaks = leaks_of(finder, position);
    VEC_EACH (macro, &leaks->undefined_macros)
        if (!other_undefines(finder, pair, *macro) && macro_reaches(finder, pair, *macro))
            return true;
    VEC_EACH (file, &pair.other->own_files)
        if (leaks_conflict(leaks, leaks_of(finder, *file)))
            return true;
    return leaks->has_lasting_pragma;
}

static bool defines_macro(const struct symbol_index *index, const struct unit_files *unit, str name)
{
    for (uint32_t next = map_get(&index->by_name, hash_key(name)); next != NO_INDEX;
         next = index->symbols.items[next].next)
        if (index->symbols.items[next].declaration.kind == DECLARES_MACRO &&
            reads(unit, index->symbols.items[next].file))
            return true;
    return false;
}

// Libraries are taken to get along with each other, but a macro such as I may be a source's name.
static bool library_file_disturbs(struct clash_finder *finder, struct unit_pair pair,
                                  uint32_t position)
{
    VEC_EACH (declaration, &finder->index.files.items[position].contents.declarations)
        if (declaration->kind == DECLARES_MACRO &&
            other_mentions(finder, pair, declaration->name) &&
            !defines_macro(&finder->index, pair.other, declaration->name))
            return true;
    return false;
}

static bool file_disturbs(struct clash_finder *finder, struct unit_pair pair, uint32_t position)
{
    const struct indexed_file *file = &finder->index.files.items[position];
    if (!file->is_own)
        return pair.is_owner_first && !reads(pair.other, position) &&
               library_file_disturbs(finder, pair, position);
    if (!reads(pair.other, position))
        return own_file_disturbs(finder, pair, position);
    VEC_EACH (declaration, &file->contents.declarations)
        if (declaration->is_private_state)
            return true;
    return false;
}

static bool disturbs(struct clash_finder *finder, const struct unit_files *owner,
                     const struct unit_files *other, bool is_owner_first)
{
    struct unit_pair pair = {.owner = owner, .other = other, .is_owner_first = is_owner_first};
    VEC_EACH (file, &other->own_files)
        if (!reads(owner, *file))
            VEC_PUSH(&pair.others_own, *file);
    bool does = reads(other, owner->files.items[0]);
    VEC_EACH (file, &owner->files)
        does = does || file_disturbs(finder, pair, *file);
    VEC_FREE(&pair.others_own);
    return does;
}

static bool has_definitions(const struct file_declarations *contents)
{
    VEC_EACH (declaration, &contents->declarations)
        if (declaration->has_body || declaration->kind == DECLARES_MACRO_CALL ||
            declaration->kind == DECLARES_VALUE)
            return true;
    return contents->has_effects;
}

// A header with no guard is safe behind one that has.
static bool reads_definitions_again(const struct symbol_index *index,
                                    const struct unit_files *first, const struct unit_files *second)
{
    VEC_EACH (edge, &second->own_edges) {
        const struct file_declarations *contents = &index->files.items[edge->to].contents;
        bool is_skipped =
            reads(first, edge->from) && index->files.items[edge->from].contents.is_guarded;
        if (!is_skipped && reads(first, edge->to) && !contents->is_guarded &&
            has_definitions(contents))
            return true;
    }
    return false;
}

bool units_clash(struct clash_finder *finder, uint32_t first, uint32_t second)
{
    const struct unit_files *a = read_unit(finder, first), *b = read_unit(finder, second);
    return !a->is_readable || !b->is_readable || reads_definitions_again(&finder->index, a, b) ||
           disturbs(finder, a, b, true) || disturbs(finder, b, a, false);
}

// --- One header under two units

static const struct compile_command *command_of(const struct profile *profile,
                                                const struct unit *unit)
{
    static const struct compile_command none = {0};
    return unit->command == NO_INDEX ? &none : &profile->commands.items[unit->command];
}

typedef VEC(str) macro_list;

static void add_differing_macros(const struct symbol_index *index, const struct unit_files *owner,
                                 const struct unit_files *other, macro_list *macros)
{
    const struct compile_command *ours = command_of(index->profile, owner->unit);
    const struct compile_command *theirs = command_of(index->profile, other->unit);
    VEC_EACH (flag, &ours->flags) {
        str text = str_from(*flag);
        bool may_differ =
            str_ends(text, HIDDEN_VALUE) && ours->flags_digest != theirs->flags_digest;
        if (!str_starts(text, "-D") || (argv_contains(&theirs->flags, *flag) && !may_differ))
            continue;
        text = str_drop(text, strlen("-D"));
        VEC_PUSH(macros, str_next(&text, '='));
    }
    VEC_EACH (position, &owner->own_files) {
        if (reads(other, *position))
            continue;
        VEC_EACH (declaration, &index->files.items[*position].contents.declarations)
            if (declaration->kind == DECLARES_MACRO && !repeats(index, other, declaration))
                VEC_PUSH(macros, declaration->name);
    }
}

// Adds the header and what it includes, as far as the graph knows.
static void list_below(struct clash_finder *finder, const struct unit *unit,
                       const struct include_graph *graph, str header, struct map *below)
{
    index_list nodes = {0};
    bool *is_listed = memory_zeroed(graph->nodes.count, sizeof *is_listed);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        uint32_t file = add_file(finder, unit, graph->nodes.items[i].file);
        is_listed[i] = include_may_find(header, finder->index.files.items[file].path);
        if (is_listed[i])
            VEC_PUSH(&nodes, i);
    }
    for (size_t known = 0; known < nodes.count;) {
        known = nodes.count;
        VEC_EACH (edge, &graph->edges) {
            if (is_listed[edge->from] && !is_listed[edge->to])
                VEC_PUSH(&nodes, edge->to);
            is_listed[edge->to] |= is_listed[edge->from];
        }
    }
    free(is_listed);
    VEC_EACH (node, &nodes)
        map_put(below, add_file(finder, unit, graph->nodes.items[*node].file), 0);
    VEC_FREE(&nodes);
}

bool units_configure_apart(struct clash_finder *finder, const index_list *units, str header)
{
    const struct unit_files *first = read_unit(finder, units->items[0]);
    struct map below = {0};
    include_graphs graphs = unit_include_graphs(finder->index.profile, first->unit);
    VEC_EACH (graph, &graphs)
        list_below(finder, first->unit, graph, header, &below);
    include_graphs_free(&graphs);
    bool differs = false;
    for (size_t i = 1; i < units->count && !differs; i++) {
        const struct unit_files *other = read_unit(finder, units->items[i]);
        macro_list macros = {0};
        add_differing_macros(&finder->index, first, other, &macros);
        add_differing_macros(&finder->index, other, first, &macros);
        VEC_EACH (file, &other->files)
            if (map_get(&below, *file) != MAP_ABSENT)
                VEC_EACH (macro, &macros)
                    differs = differs || depends_on_macro(finder, *file, *macro);
        VEC_FREE(&macros);
    }
    map_free(&below);
    return differs;
}
