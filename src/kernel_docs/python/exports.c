#include "kernel_docs/python/exports.h"

#include "common/base/hash.h"

enum {
    DEEPEST = 100, // lists that take in others
    MAX_NAMES = 1000 * 1000,
};

struct change {
    struct py_program *program;
    struct py_exports *exports;
    const struct py_statement *statement;
    int depth;
};

static void read_module(struct py_program *program, struct py_module *module, int depth);

static void add_name(const struct change *change, struct py_export export)
{
    export.is_conditional |= change->statement->is_conditional;
    if (change->exports->names.count < MAX_NAMES)
        ARENA_PUSH(change->program->arena, &change->exports->names, export);
}

// The __all__ of another module.
static void add_others(const struct change *change, struct py_target target)
{
    uint32_t line = change->statement->span.first->line;
    struct py_module *other = NULL;
    if (target.kind == PY_BOUND && str_is(target.binding->name, "__all__") &&
        change->depth < DEEPEST)
        other = py_program_find(change->program, str_from(target.module->name));
    if (other)
        read_module(change->program, other, change->depth + 1);
    if (!other || other->exports.unreadable_line)
        change->exports->unreadable_line = line;
    for (size_t i = 0;
         other && &other->exports != change->exports && i < other->exports.names.count; i++)
        add_name(change, (struct py_export){other->exports.names.items[i].name, line,
                                            other->exports.names.items[i].is_conditional, false});
}

static void add_lists(const struct change *change, struct py_span sum);

static void add_items(const struct change *change, struct py_span items)
{
    struct arena *arena = change->program->arena;
    while (!py_is_empty(items)) {
        struct py_span item = py_next(&items, ",");
        const struct py_binding *object =
            item.end - item.first == 1
                ? py_last_binding(change->statement->scope, py_text(item.first))
                : NULL;
        const char *name = py_literal(item, arena);
        if (name || (object && object->kind <= PY_BINDS_IMPORT))
            add_name(change, (struct py_export){name ? name : py_spell(item, arena),
                                                item.first->line, false, !name});
        else if (py_take(&item, "*"))
            add_lists(change, item);
        else
            change->exports->unreadable_line = item.first->line;
    }
}

// A sum of lists or tuples.
static void add_lists(const struct change *change, struct py_span sum)
{
    for (sum = py_unwrap(sum); !py_is_empty(sum);) {
        struct py_span term = py_next(&sum, "+"), items = py_items(term), rest = term,
                       name = py_take_dotted(&rest);
        if ((items.first != term.first || py_has(term, ",")) && !py_has(items, "for"))
            add_items(change, items);
        else if (py_is_only(name, "list") && py_is_only(rest, "("))
            add_lists(change, py_inside(rest.first));
        else if (!py_is_only(term, "__all__"))
            add_others(change, py_resolve(change->program, change->statement,
                                          py_is_empty(rest) ? name : (struct py_span){0}));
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
static void read_change(const struct change *change, struct py_span rest)
{
    struct arena *arena = change->program->arena;
    const char *method = py_take(&rest, ".") ? py_spell(py_take_dotted(&rest), arena) : NULL;
    struct py_span argument = py_starts(rest, "(") ? py_inside(rest.first) : (struct py_span){0};
    bool is_sure = !change->statement->is_conditional;
    if (!method && py_has(rest, "=")) {
        py_next(&rest, "=");
        if (is_sure && !mentions_own_list(rest))
            change->exports->names.count = change->exports->unreadable_line = 0;
        add_lists(change, rest);
    } else if (!method) {
        add_lists(change, py_take(&rest, "+=") ? rest : argument);
    } else if (strcmp(method, "extend") == 0) {
        add_lists(change, py_next(&argument, ","));
    } else if (strcmp(method, "append") == 0) {
        add_items(change, argument);
    } else if (strcmp(method, "remove") == 0 && py_literal(argument, arena) && is_sure) {
        remove_name(change->exports, py_literal(argument, arena));
    } else if (strcmp(method, "sort") != 0) {
        change->exports->unreadable_line = change->statement->span.first->line;
    }
}

static void read_module(struct py_program *program, struct py_module *module, int depth)
{
    struct py_exports *exports = &module->exports;
    const struct py_binding *imported = py_last_binding(&module->scope, STR("__all__"));
    if (exports->is_read || !imported)
        return;
    exports->is_read = exports->is_given = true;
    while (imported && imported->kind != PY_BINDS_IMPORT)
        imported = imported->earlier;
    const struct py_module *from =
        imported ? py_program_find(program, str_from(imported->from)) : NULL;
    if (imported)
        add_others(&(struct change){program, exports, imported->statement, depth},
                   from ? py_resolve_member(program, from, imported->member)
                        : (struct py_target){0});
    VEC_EACH (statement, &module->statements) {
        struct py_span rest = (*statement)->span;
        if (!(*statement)->scope->outer && py_take(&rest, "__all__"))
            read_change(&(struct change){program, exports, *statement, depth}, rest);
    }
    VEC_EACH (export, &exports->names)
        map_put(&exports->name_ids, hash_key(str_from(export->name)), 0);
}

void py_read_exports(struct py_program *program)
{
    VEC_EACH (module, &program->modules)
        read_module(program, *module, 0);
    // What was resolved meanwhile did not know of all the lists.
    VEC_EACH (module, &program->modules)
        VEC_EACH (binding, &(*module)->scope.bindings)
            (*binding)->target = NULL;
}

bool py_star_gives(const struct py_module *module, str name)
{
    return map_get(&module->exports.name_ids, hash_key(name)) != MAP_ABSENT ||
           ((!module->exports.is_given || module->exports.unreadable_line) &&
            !str_starts(name, "_"));
}

bool py_makes_names(const struct py_module *module)
{
    return module->uses_globals || py_last_binding(&module->scope, STR("__getattr__"));
}
