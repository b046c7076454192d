#include "kernel_docs/python/binding.h"

#include "common/base/hash.h"

static uint64_t key_of(const struct py_scope *scope, str name)
{
    return hash_key(name) ^ (uintptr_t)scope;
}

struct py_binding *py_last_binding(const struct py_scope *scope, str name)
{
    uint32_t id = map_get(&scope->module->binding_ids, key_of(scope, name));
    return id == MAP_ABSENT ? NULL : scope->module->bindings.items[id];
}

struct py_binding *py_bind(const struct py_binder *binder, enum py_binding_kind kind, str name)
{
    struct py_module *module = binder->module;
    struct py_binding *binding = ARENA_NEW(binder->arena, struct py_binding);
    *binding = (struct py_binding){.kind = kind,
                                   .name = name,
                                   .statement = binder->statement,
                                   .earlier = py_last_binding(binder->scope, name),
                                   .member = STR(""),
                                   .is_conditional = binder->statement->is_conditional &&
                                                     kind != PY_BINDS_PARAMETER};
    map_put(&module->binding_ids, key_of(binder->scope, name), module->bindings.count);
    VEC_PUSH(&module->bindings, binding);
    ARENA_PUSH(binder->arena, &binder->scope->bindings, binding);
    return binding;
}

static bool is_name(struct py_span span)
{
    return span.end - span.first == 1 && span.first->kind == PY_NAME;
}

// The names in "a, (b, *c), d.e" are a, b and c.
static void bind_targets(const struct py_binder *binder, enum py_binding_kind kind,
                         struct py_span targets)
{
    while (!py_is_empty(targets)) {
        struct py_span target = py_next(&targets, ",");
        py_take(&target, "*");
        if (is_name(target))
            py_bind(binder, kind, py_text(target.first));
        else if (py_is_only(target, "(") || py_is_only(target, "["))
            bind_targets(binder, kind, py_inside(target.first));
    }
}

static void bind_import(const struct py_binder *binder, struct py_span rest)
{
    while (!py_is_empty(rest)) {
        struct py_span alias = py_next(&rest, ","), name = py_next(&alias, "as");
        if (py_is_empty(name))
            continue;
        // "import a.b" binds a.
        if (!is_name(alias))
            alias = name = (struct py_span){name.first, name.first + 1};
        py_bind(binder, PY_BINDS_IMPORT, py_text(alias.first))->from =
            py_spell(name, binder->arena);
    }
}

static const char *whole_name(const struct py_module *module, struct py_span name,
                              struct arena *arena)
{
    size_t level = 0;
    for (; py_starts(name, ".") || py_starts(name, "..."); name.first++)
        level += name.first->length;
    const char *rest = py_spell(name, arena);
    if (!level)
        return rest;
    str package = str_from(module->name);
    for (level -= module->is_package; level; level--) {
        size_t dot = str_find_last(package, ".");
        package = str_take(package, dot == STR_NOT_FOUND ? 0 : dot);
    }
    return arena_printf(arena, "%.*s%s%s", STR_ARG(package), *rest ? "." : "", rest);
}

static void bind_from(const struct py_binder *binder, struct py_span rest)
{
    const char *from = whole_name(binder->module, py_next(&rest, "import"), binder->arena);
    for (rest = py_items(rest); !py_is_empty(rest);) {
        struct py_span alias = py_next(&rest, ","), name = py_next(&alias, "as");
        if (py_is_empty(name))
            continue;
        struct py_binding *binding =
            py_bind(binder, PY_BINDS_IMPORT, py_text(is_name(alias) ? alias.first : name.first));
        binding->from = from;
        binding->member = py_text(name.first);
    }
}

// "with a as b, c as d" and "except E as e".
static void bind_aliases(const struct py_binder *binder, struct py_span rest)
{
    for (rest = py_items(rest); !py_is_empty(rest);) {
        struct py_span alias = py_next(&rest, ",");
        py_next(&alias, "as");
        bind_targets(binder, PY_BINDS_OTHER, alias);
    }
}

static void bind_globals(const struct py_binder *binder, struct py_span names)
{
    struct py_binder global = *binder;
    global.scope = &binder->module->scope;
    PY_EACH (token, names)
        if (token->kind == PY_NAME)
            py_bind(&global, PY_BINDS_OTHER, py_text(token))->is_conditional = true;
}

static void bind_assignment(const struct py_binder *binder, struct py_span statement)
{
    struct py_span value = statement;
    for (struct py_span rest = statement; py_next(&rest, "=").end != statement.end;)
        value = rest;
    bool has_value = value.first != statement.first;
    // In a class, an annotation alone declares a field.
    bool is_field = binder->scope->definition && binder->scope->definition->is_class;
    struct py_span targets = {statement.first, has_value  ? value.first
                                               : is_field ? statement.end
                                                          : statement.first};
    while (!py_is_empty(targets)) {
        struct py_span annotation = py_next(&targets, "="), target = py_next(&annotation, ":");
        if (is_name(target) && (has_value || !py_is_empty(annotation))) {
            struct py_binding *binding = py_bind(binder, PY_BINDS_VALUE, py_text(target.first));
            binding->value = has_value ? value : (struct py_span){0};
            binding->annotation = annotation;
        } else if (has_value) {
            bind_targets(binder, PY_BINDS_OTHER, target);
        }
    }
}

// "(name := value)", and what the pattern of a "case" captures.
static void bind_within(const struct py_binder *binder, struct py_span span)
{
    bool is_pattern = py_starts(span, "case") && py_is(span.end, ":");
    for (const struct py_token *token = span.first + is_pattern; token != span.end; token++) {
        is_pattern &= !py_is(token, "if");
        if (token->kind == PY_NAME &&
            (py_is(token + 1, ":=") || (is_pattern && !py_is(token - 1, ".") &&
                                        !STR_IS_ANY(py_text(token + 1), "(", ".", "="))))
            py_bind(binder, PY_BINDS_OTHER, py_text(token))->is_conditional = true;
    }
}

void py_bind_statement(const struct py_binder *binder)
{
    struct py_span rest = binder->statement->span;
    bind_within(binder, rest);
    py_take(&rest, "async");
    if (py_take(&rest, "import"))
        bind_import(binder, rest);
    else if (py_take(&rest, "from"))
        bind_from(binder, rest);
    else if (py_take(&rest, "for"))
        bind_targets(binder, PY_BINDS_OTHER, py_next(&rest, "in"));
    else if (py_take(&rest, "with") || py_take(&rest, "except"))
        bind_aliases(binder, rest);
    else if (py_take(&rest, "del"))
        bind_targets(binder, PY_BINDS_NOTHING, rest);
    else if (py_take(&rest, "global"))
        bind_globals(binder, rest);
    else if (rest.end - rest.first > 2 && py_is(rest.first, "type") &&
             rest.first[1].kind == PY_NAME)
        py_bind(binder, PY_BINDS_OTHER, py_text(rest.first + 1));
    else if (rest.end - rest.first > 2 && rest.first[1].length > 1 && rest.first->kind == PY_NAME &&
             STR_IS_ANY(py_text(rest.first + 1), "+=", "-=", "*=", "|="))
        py_bind(binder, PY_BINDS_OTHER, py_text(rest.first));
    else
        bind_assignment(binder, rest);
}
