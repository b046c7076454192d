#include "build_time/includes/clashes.h"

#include "build_time/includes/symbols.h"
#include "build_time/includes/translation.h"
#include "common/base/argv.h"

struct file_edge {
    uint32_t from, to;
};

// What a unit reads for any architecture, as positions in the symbol index.
struct unit_files {
    const struct unit *unit; // null until it is read
    index_list files;
    struct map has_file;
    VEC(struct file_edge) own_edges; // to the project's own files
    bool is_readable;
};

struct clash_finder {
    struct symbol_index index;
    struct unit_files *units;
    VEC(struct map) words; // for each file, the set of its identifiers; empty until asked for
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
        VEC_FREE(&finder->units[i].own_edges);
        map_free(&finder->units[i].has_file);
    }
    VEC_EACH (words, &finder->words)
        map_free(words);
    VEC_FREE(&finder->words);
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
    struct arena scratch = {0};
    str path = unit_file_path(profile, unit, name, &scratch);
    uint32_t file = symbol_index_add(&finder->index, names_intern(profile->names, path), path);
    arena_free(&scratch);
    if (file == finder->words.count)
        VEC_PUSH(&finder->words, (struct map){0});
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
        index_list files = {0};
        VEC_EACH (node, &graph->nodes) {
            uint32_t file = add_file(finder, unit->unit, node->file);
            VEC_PUSH(&files, file);
            unit->is_readable &= finder->index.files.items[file].is_readable;
            if (!reads(unit, file))
                VEC_PUSH(&unit->files, file);
            map_put(&unit->has_file, file, 0);
        }
        VEC_EACH (edge, &graph->edges) {
            const struct file_edge pair = {files.items[edge->from], files.items[edge->to]};
            if (finder->index.files.items[pair.to].is_own)
                VEC_PUSH(&unit->own_edges, pair);
        }
        VEC_FREE(&files);
    }
    include_graphs_free(&graphs);
    return unit;
}

static bool mentions(struct clash_finder *finder, uint32_t file, str word)
{
    struct map *words = &finder->words.items[file];
    if (!words->count) {
        struct cxx_lexer lexer = cxx_lexer_begin(finder->index.files.items[file].text);
        for (struct cxx_token token = cxx_lexer_next(&lexer); token.kind != CXX_END;
             token = cxx_lexer_next(&lexer))
            if (token.kind == CXX_IDENTIFIER)
                map_put(words, hash_key(token.text), 0);
    }
    return map_get(words, hash_key(word)) != MAP_ABSENT;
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

static bool is_definition(const struct declared_name *declaration)
{
    if (declaration->kind == DECLARES_FUNCTION)
        return declaration->has_body;
    return declaration->kind == DECLARES_CLASS || declaration->kind == DECLARES_VALUE ||
           declaration->kind == DECLARES_ALIAS;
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

// An overload counts, since it could take calls from the other. An alias may be repeated.
static bool redefines(const struct symbol_index *index, const struct unit_files *unit,
                      const struct declared_name *declaration)
{
    for (uint32_t next = map_get(&index->by_name, hash_key(declaration->name)); next != NO_INDEX;
         next = index->symbols.items[next].next) {
        const struct symbol *symbol = &index->symbols.items[next];
        const struct declared_name *other = &symbol->declaration;
        if (other->scope != declaration->scope || !reads(unit, symbol->file))
            continue;
        bool is_same =
            other->kind == declaration->kind && str_equal(other->text, declaration->text);
        if (!is_definition(declaration)) {
            if (is_same && other->has_body)
                return true;
        } else if (is_definition(other) && !(is_same && other->kind == DECLARES_ALIAS)) {
            return true;
        }
    }
    return false;
}

// Two units as one: `owner` has the declarations in question.
struct unit_pair {
    const struct unit_files *owner, *other;
    bool is_owner_first;
};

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
        return redefines(index, pair.other, declaration);
    }
}

// Libraries are taken to get along with each other.
static bool disturbs(struct clash_finder *finder, struct unit_pair pair)
{
    VEC_EACH (position, &pair.owner->files) {
        const struct indexed_file *file = &finder->index.files.items[*position];
        if (!file->is_own || reads(pair.other, *position))
            continue;
        VEC_EACH (declaration, &file->contents.declarations)
            if (declaration_disturbs(finder, pair, declaration))
                return true;
    }
    return false;
}

static bool has_definitions(const struct file_declarations *contents)
{
    VEC_EACH (declaration, &contents->declarations)
        if (declaration->has_body || declaration->kind == DECLARES_MACRO_CALL ||
            declaration->kind == DECLARES_VALUE)
            return true;
    return false;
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
           disturbs(finder, (struct unit_pair){a, b, true}) ||
           disturbs(finder, (struct unit_pair){b, a, false});
}

// --- One header under two units

static const string_list *flags_of(const struct profile *profile, const struct unit *unit)
{
    static const string_list none = {0};
    return unit->command == NO_INDEX ? &none : &profile->commands.items[unit->command].flags;
}

typedef VEC(str) macro_list;

static void add_differing_macros(const struct symbol_index *index, const struct unit_files *owner,
                                 const struct unit_files *other, macro_list *macros)
{
    VEC_EACH (flag, flags_of(index->profile, owner->unit)) {
        str text = str_from(*flag);
        if (!str_starts(text, "-D") || argv_contains(flags_of(index->profile, other->unit), *flag))
            continue;
        text = str_drop(text, strlen("-D"));
        VEC_PUSH(macros, str_next(&text, '='));
    }
    VEC_EACH (position, &owner->files) {
        const struct indexed_file *file = &index->files.items[*position];
        if (!file->is_own || reads(other, *position))
            continue;
        VEC_EACH (declaration, &file->contents.declarations)
            if (declaration->kind == DECLARES_MACRO && !repeats(index, other, declaration))
                VEC_PUSH(macros, declaration->name);
    }
}

// The header and what it includes, as far as the graph knows.
static index_list list_below(struct clash_finder *finder, const struct unit *unit,
                             const struct include_graph *graph, str header)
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
        *node = add_file(finder, unit, graph->nodes.items[*node].file);
    return nodes;
}

bool units_configure_apart(struct clash_finder *finder, uint32_t first, uint32_t second, str header)
{
    const struct unit_files *a = read_unit(finder, first), *b = read_unit(finder, second);
    macro_list macros = {0};
    add_differing_macros(&finder->index, a, b, &macros);
    add_differing_macros(&finder->index, b, a, &macros);
    if (!macros.count)
        return false;
    bool differs = false;
    include_graphs graphs = unit_include_graphs(finder->index.profile, a->unit);
    VEC_EACH (graph, &graphs) {
        index_list files = list_below(finder, a->unit, graph, header);
        VEC_EACH (file, &files)
            VEC_EACH (macro, &macros)
                differs = differs || (reads(b, *file) && depends_on_macro(finder, *file, *macro));
        VEC_FREE(&files);
    }
    include_graphs_free(&graphs);
    VEC_FREE(&macros);
    return differs;
}
