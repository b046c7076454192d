#include "python/exports.h"

static void add_items(struct py_exports *exports, const struct py_statement *statement,
                      struct py_span items, struct arena *arena)
{
    if (py_has(items, "for")) {
        exports->unreadable_line = statement->span.first->line;
        return;
    }
    while (!py_is_empty(items)) {
        struct py_span item = py_next(&items, ",");
        struct py_export export = {py_literal(item, arena), item.first->line,
                                   statement->is_conditional, false};
        if (!export.name && item.end - item.first == 1 && item.first->kind == PY_NAME &&
            py_last_binding(statement->scope, py_text(item.first)) &&
            py_last_binding(statement->scope, py_text(item.first))->kind <= PY_BINDS_IMPORT) {
            export.name = py_spell(item, arena);
            export.lacks_quotes = true;
        }
        if (export.name)
            ARENA_PUSH(arena, &exports->names, export);
        else
            exports->unreadable_line = item.first->line;
    }
}

// A sum of lists or tuples.
static void add_lists(struct py_exports *exports, const struct py_statement *statement,
                      struct py_span sum, struct arena *arena)
{
    for (sum = py_unwrap(sum); !py_is_empty(sum);) {
        struct py_span term = py_next(&sum, "+"), items = py_items(term);
        if (items.first != term.first || py_has(term, ","))
            add_items(exports, statement, items, arena);
        else if (!py_is_only(term, "__all__"))
            exports->unreadable_line = statement->span.first->line;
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

// `rest` follows "__all__".
static void read_change(struct py_exports *exports, const struct py_statement *statement,
                        struct py_span rest, struct arena *arena)
{
    const char *method = py_take(&rest, ".") ? py_spell(py_take_dotted(&rest), arena) : NULL;
    struct py_span argument = py_starts(rest, "(") ? py_inside(rest.first) : (struct py_span){0};
    if (!method && py_has(rest, "=")) {
        py_next(&rest, "=");
        if (!statement->is_conditional && !py_has(rest, "__all__"))
            *exports = (struct py_exports){.is_given = true};
        add_lists(exports, statement, rest, arena);
    } else if (!method) {
        add_lists(exports, statement, py_take(&rest, "+=") ? rest : argument, arena);
    } else if (strcmp(method, "extend") == 0) {
        add_lists(exports, statement, py_next(&argument, ","), arena);
    } else if (strcmp(method, "append") == 0) {
        add_items(exports, statement, argument, arena);
    } else if (strcmp(method, "remove") == 0 && py_literal(argument, arena) &&
               !statement->is_conditional) {
        remove_name(exports, py_literal(argument, arena));
    } else if (strcmp(method, "sort") != 0) {
        exports->unreadable_line = statement->span.first->line;
    }
}

void py_read_exports(struct py_module *module, struct arena *arena)
{
    VEC_EACH (each, &module->statements) {
        const struct py_statement *statement = *each;
        struct py_span rest = statement->span;
        if (!statement->scope->outer && py_take(&rest, "__all__")) {
            module->exports.is_given = true;
            read_change(&module->exports, statement, rest, arena);
        }
        module->uses_globals |= py_starts(rest, "globals") ||
                                (py_starts(rest, "setattr") &&
                                 py_starts((struct py_span){rest.first + 1, rest.end}, "(") &&
                                 py_starts(py_inside(rest.first + 1), "sys"));
    }
    const struct py_binding *binding = py_last_binding(&module->scope, STR("__all__"));
    if (binding && binding->kind == PY_BINDS_IMPORT) {
        module->exports.is_given = true;
        module->exports.unreadable_line = binding->statement->span.first->line;
    }
}

bool py_star_gives(const struct py_module *module, str name)
{
    VEC_EACH (export, &module->exports.names)
        if (str_is(name, export->name))
            return true;
    return (!module->exports.is_given || module->exports.unreadable_line) && !str_starts(name, "_");
}

bool py_makes_names(const struct py_module *module)
{
    return module->uses_globals || py_last_binding(&module->scope, STR("__getattr__"));
}
