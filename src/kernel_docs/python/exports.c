#include "kernel_docs/python/exports.h"

#include "common/base/hash.h"

enum {
    MAX_DEPTH = 100, // of an __all__ that includes another module's
    MAX_NAMES = 1000 * 1000,
};

// A statement that sets or changes __all__.
struct export_change {
    struct py_program *program;
    struct py_exports *exports;
    const struct py_statement *statement;
    int depth;
};

static void read_module(struct py_program *program, struct py_module *module, int depth);

static void add_name(const struct export_change *change, struct py_export export)
{
    export.is_conditional |= change->statement->is_conditional;
    if (change->exports->names.count < MAX_NAMES)
        ARENA_PUSH(change->program->arena, &change->exports->names, export);
}

// Adds the __all__ of another module, if that is what `target` is.
static void add_other_exports(const struct export_change *change, struct py_target target)
{
    uint32_t line = change->statement->span.first->line;
    struct py_module *other = NULL;
    if (target.kind == PY_BOUND && str_is(target.binding->name, "__all__") &&
        change->depth < MAX_DEPTH)
        other = py_program_find(change->program, str_from(target.module->name));
    if (other)
        read_module(change->program, other, change->depth + 1);
    if (!other || other->exports.dynamic_line)
        change->exports->dynamic_line = line;
    if (!other || &other->exports == change->exports)
        return;
    VEC_EACH (export, &other->exports.names)
        add_name(change, (struct py_export){.name = export->name,
                                            .line = line,
                                            .is_conditional = export->is_conditional});
}

// Whether an item of __all__ is a function, a class or an import, listed without quotes.
static bool is_unquoted_name(const struct export_change *change, struct py_span item)
{
    if (item.end - item.first != 1)
        return false;
    const struct py_binding *binding =
        py_last_binding(change->statement->scope, py_text(item.first));
    return binding && (binding->kind == PY_BINDS_DEFINITION || binding->kind == PY_BINDS_IMPORT);
}

static void add_lists(const struct export_change *change, struct py_span sum);

static void add_items(const struct export_change *change, struct py_span items)
{
    struct arena *arena = change->program->arena;
    while (!py_is_empty(items)) {
        struct py_span item = py_next(&items, ",");
        const char *name = py_literal(item, arena);
        if (name)
            add_name(change, (struct py_export){.name = name, .line = item.first->line});
        else if (is_unquoted_name(change, item))
            add_name(change, (struct py_export){.name = py_span_text(item, arena),
                                                .line = item.first->line,
                                                .is_unquoted = true});
        else if (py_take(&item, "*"))
            add_lists(change, item);
        else
            change->exports->dynamic_line = item.first->line;
    }
}

// Adds the names in a concatenation of lists or tuples.
static void add_lists(const struct export_change *change, struct py_span sum)
{
    for (sum = py_unwrap(sum); !py_is_empty(sum);) {
        struct py_span term = py_next(&sum, "+");
        struct py_span items = py_items(term);
        struct py_span rest = term;
        struct py_span name = py_take_dotted(&rest);
        bool is_sequence = items.first != term.first || py_has(term, ",");
        if (is_sequence && !py_has(items, "for"))
            add_items(change, items);
        else if (py_is_only(name, "list") && py_is_only(rest, "("))
            add_lists(change, py_inside(rest.first));
        else if (!py_is_empty(rest))
            change->exports->dynamic_line = change->statement->span.first->line;
        else if (!py_is_only(term, "__all__"))
            add_other_exports(change, py_resolve(change->program, change->statement, name));
    }
}

static void remove_name(struct py_exports *exports, const char *name)
{
    size_t kept = 0;
    VEC_EACH (export, &exports->names)
        if (strcmp(export->name, name) != 0)
            exports->names.items[kept++] = *export;
    exports->names.count = kept;
}

static bool mentions_own_list(struct py_span span)
{
    for (const struct py_token *token = span.first; token != span.end; token++)
        if (py_is(token, "__all__") && !py_is(token - 1, "."))
            return true;
    return false;
}

// `rest` follows "__all__".
static void read_change(const struct export_change *change, struct py_span rest)
{
    struct arena *arena = change->program->arena;
    const char *method = NULL;
    if (py_take(&rest, "."))
        method = py_span_text(py_take_dotted(&rest), arena);
    struct py_span argument = {0};
    if (py_starts(rest, "("))
        argument = py_inside(rest.first);
    bool always_runs = !change->statement->is_conditional;
    if (!method && py_has(rest, "=")) {
        py_next(&rest, "=");
        if (always_runs && !mentions_own_list(rest)) {
            change->exports->names.count = 0;
            change->exports->dynamic_line = 0;
        }
        add_lists(change, rest);
    } else if (!method && py_take(&rest, "+=")) {
        add_lists(change, rest);
    } else if (!method) {
        add_lists(change, argument);
    } else if (strcmp(method, "extend") == 0) {
        add_lists(change, py_next(&argument, ","));
    } else if (strcmp(method, "append") == 0) {
        add_items(change, argument);
    } else if (strcmp(method, "remove") == 0 && py_literal(argument, arena) && always_runs) {
        remove_name(change->exports, py_literal(argument, arena));
    } else if (strcmp(method, "sort") != 0) {
        change->exports->dynamic_line = change->statement->span.first->line;
    }
}

static void read_module(struct py_program *program, struct py_module *module, int depth)
{
    struct py_exports *exports = &module->exports;
    const struct py_binding *imported = py_last_binding(&module->scope, STR("__all__"));
    if (exports->is_read || !imported)
        return;
    exports->is_read = true;
    exports->is_present = true;
    // "from other import __all__".
    while (imported && imported->kind != PY_BINDS_IMPORT)
        imported = imported->previous;
    if (imported) {
        const struct py_module *from = py_program_find(program, str_from(imported->from));
        struct py_target target = {0};
        if (from)
            target = py_resolve_member(program, from, imported->member);
        add_other_exports(&(struct export_change){program, exports, imported->statement, depth},
                          target);
    }
    VEC_EACH (statement, &module->statements) {
        struct py_span rest = (*statement)->span;
        if (!(*statement)->scope->outer && py_take(&rest, "__all__"))
            read_change(&(struct export_change){program, exports, *statement, depth}, rest);
    }
    VEC_EACH (export, &exports->names)
        map_put(&exports->name_ids, hash_key(str_from(export->name)), 0);
}

void py_read_exports(struct py_program *program)
{
    VEC_EACH (module, &program->modules)
        read_module(program, *module, 0);
    // Drop the cached targets, which were resolved before every __all__ was known.
    VEC_EACH (module, &program->modules)
        VEC_EACH (binding, &(*module)->scope.bindings)
            (*binding)->target = NULL;
}

bool py_star_imports(const struct py_module *module, str name)
{
    const struct py_exports *exports = &module->exports;
    if (map_get(&exports->name_ids, hash_key(name)) != MAP_ABSENT)
        return true;
    bool is_list_complete = exports->is_present && !exports->dynamic_line;
    return !is_list_complete && !str_starts(name, "_");
}

bool py_has_dynamic_names(const struct py_module *module)
{
    return module->uses_globals || py_last_binding(&module->scope, STR("__getattr__"));
}
