#include "kernel_docs/python/resolve.h"

#include "common/base/hash.h"
#include "kernel_docs/python/exports.h"

enum {
    MAX_DEPTH = 200,   // of a chain of imports and aliases
    MAX_STEPS = 10000, // for one name
    MAX_CANDIDATES = 16,
};

struct py_module *py_program_find(const struct py_program *program, str name)
{
    uint32_t id = map_get(&program->module_ids, hash_key(name));
    if (id == MAP_ABSENT)
        return NULL;
    return program->modules.items[id];
}

struct py_module *py_program_add(struct py_program *program, const char *name, const char *path,
                                 bool is_package, str text)
{
    struct py_module *module = ARENA_NEW(program->arena, struct py_module);
    *module = (struct py_module){.name = name, .path = path, .is_package = is_package};
    py_module_parse(module, text, program->arena);
    map_put(&program->module_ids, hash_key(str_from(name)), program->modules.count);
    VEC_PUSH(&program->modules, module);
    str package = str_take(str_from(name), str_find_last(str_from(name), "."));
    if (!py_program_find(program, package))
        py_program_add(program, arena_copy(program->arena, package), NULL, true, STR(""));
    return module;
}

void py_program_free(struct py_program *program)
{
    VEC_EACH (module, &program->modules)
        py_module_free(*module);
    VEC_FREE(&program->modules);
    map_free(&program->module_ids);
}

static struct py_target of_kind(enum py_target_kind kind)
{
    return (struct py_target){.kind = kind};
}

// Counts one level of recursion, or returns false at a limit. All recursion passes through here, so
// import cycles end.
static bool descend(struct py_program *program)
{
    if (!program->depth)
        program->steps_left = MAX_STEPS;
    if (program->depth >= MAX_DEPTH || program->steps_left <= 0)
        return false;
    program->depth++;
    program->steps_left--;
    return true;
}

static struct py_target module_named(const struct py_program *program, const char *name)
{
    const struct py_module *module = py_program_find(program, str_from(name));
    if (!module)
        return (struct py_target){.kind = PY_EXTERNAL, .name = name};
    return (struct py_target){.kind = PY_MODULE, .name = name, .module = module};
}

static struct py_target submodule(const struct py_program *program, const char *package, str name)
{
    size_t length = strlen(package);
    char *path = arena_alloc(program->arena, length + name.length + sizeof ".");
    char *end = mempcpy(path, package, length);
    *end = '.';
    memcpy(end + 1, name.data, name.length);
    return module_named(program, path);
}

static struct py_target find_in_scope(struct py_program *program, const struct py_scope *scope,
                                      str name, const struct py_statement *before);

static struct py_target module_member(struct py_program *program, const struct py_module *module,
                                      str name, const struct py_statement *before)
{
    struct py_target member = find_in_scope(program, &module->scope, name, before);
    if (py_is_resolved(member))
        return member;
    if (module->is_package) {
        struct py_target file = submodule(program, module->name, name);
        // kernel-builder generates the module "_ops" inside the package.
        if (file.kind == PY_MODULE || str_is(name, "_ops"))
            return file;
    }
    if (module->error.message || py_has_dynamic_names(module) ||
        STR_IS_ANY(name, "__doc__", "__name__", "__file__", "__path__", "__package__"))
        member.kind = PY_UNKNOWN;
    return member;
}

static struct py_target member_of(struct py_program *program, struct py_target owner, str name,
                                  const struct py_statement *before)
{
    struct py_target member = of_kind(PY_UNKNOWN);
    if (owner.kind == PY_EXTERNAL)
        member = submodule(program, owner.name, name);
    else if (owner.kind == PY_MODULE)
        member = module_member(program, owner.module, name, before);
    member.is_ambiguous |= owner.is_ambiguous;
    return member;
}

static struct py_target follow_binding(struct py_program *program, const struct py_binding *binding)
{
    const struct py_statement *statement = binding->statement;
    const struct py_module *module = statement->scope->module;
    if (binding->kind == PY_UNBINDS)
        return of_kind(PY_UNBOUND);
    if (binding->kind == PY_BINDS_IMPORT) {
        struct py_target from = module_named(program, binding->from);
        if (!binding->member.length)
            return from;
        // A module that imports from itself sees only what it has bound so far.
        const struct py_statement *before = NULL;
        if (from.module == module && !statement->scope->outer)
            before = statement;
        return member_of(program, from, binding->member, before);
    }
    struct py_span rest = py_unwrap(binding->value);
    struct py_span alias = py_take_dotted(&rest);
    if (py_is_empty(rest)) {
        struct py_target target = py_resolve(program, statement, alias);
        if (py_is_resolved(target))
            return target;
    }
    return (struct py_target){.kind = PY_BOUND, .module = module, .binding = binding};
}

static struct py_target target_of(struct py_program *program, struct py_binding *binding)
{
    if (!binding->target) {
        binding->target = ARENA_NEW(program->arena, struct py_target);
        // A cycle that returns to this binding finds it unknown.
        binding->target->kind = PY_UNKNOWN;
        *binding->target = follow_binding(program, binding);
    }
    return *binding->target;
}

static bool is_same(struct py_target a, struct py_target b)
{
    return a.kind == b.kind && a.module == b.module && a.binding == b.binding &&
           (a.kind != PY_EXTERNAL || strcmp(a.name, b.name) == 0);
}

static bool comes_before(const struct py_binding *binding, const struct py_statement *statement)
{
    return !statement || binding->statement->span.first < statement->span.first;
}

static bool is_none(struct py_target target)
{
    return target.kind == PY_BOUND && py_is_only(target.binding->value, "None");
}

// Chooses between two possible targets of a name. The earlier wins, because later bindings are
// usually fallbacks.
static struct py_target prefer_earlier(struct py_target first, struct py_target later)
{
    if (later.kind == PY_UNBOUND) {
        first.is_ambiguous |= later.is_ambiguous;
        return first;
    }
    if (first.kind == PY_UNBOUND || is_none(first))
        return later;
    if (later.is_ambiguous || (!is_none(later) && !is_same(first, later)))
        first.is_ambiguous = true;
    return first;
}

// Resolves a name from its last binding, and from earlier ones while they are conditional.
static struct py_target resolve_bindings(struct py_program *program, struct py_binding *binding)
{
    struct py_target chosen = of_kind(PY_UNBOUND);
    for (int i = 0; binding && i < MAX_CANDIDATES; i++) {
        chosen = prefer_earlier(target_of(program, binding), chosen);
        if (!binding->is_conditional)
            break;
        binding = binding->previous;
    }
    return chosen;
}

// Looks for `name` in the star imports between `after` and `before`. Either may be null.
static struct py_target find_in_stars(struct py_program *program, const struct py_scope *scope,
                                      str name, const struct py_binding *after,
                                      const struct py_statement *before)
{
    struct py_target found = of_kind(PY_UNBOUND);
    const struct py_binding *star = py_last_binding(scope, STR("*"));
    for (; star && !py_is_resolved(found); star = star->previous) {
        if (after && !comes_before(after, star->statement))
            break;
        const struct py_module *from = py_program_find(program, str_from(star->from));
        if (!comes_before(star, before) || from == scope->module)
            continue;
        if (from && !py_star_imports(from, name))
            continue;
        struct py_target target = of_kind(PY_UNKNOWN);
        if (from)
            target = py_resolve_member(program, from, name);
        if (target.kind > found.kind)
            found = target;
    }
    return found;
}

static struct py_target find_in_scope(struct py_program *program, const struct py_scope *scope,
                                      str name, const struct py_statement *before)
{
    if (!descend(program))
        return of_kind(PY_UNKNOWN);
    struct py_binding *binding = py_last_binding(scope, name);
    while (binding && !comes_before(binding, before))
        binding = binding->previous;
    struct py_target target = of_kind(PY_UNBOUND);
    if (!scope->outer)
        target = find_in_stars(program, scope, name, binding, before);
    if (binding && !py_is_resolved(target))
        target = resolve_bindings(program, binding);
    program->depth--;
    return target;
}

// Searches the scopes from the statement's outwards, as Python does: an enclosing class is skipped.
static struct py_target look_up(struct py_program *program, const struct py_statement *statement,
                                str name)
{
    const struct py_statement *before = statement;
    const struct py_scope *scope = statement->scope;
    for (; scope->outer; scope = scope->outer) {
        bool is_function = scope->definition && !scope->definition->is_class;
        if ((is_function || scope == statement->scope) && py_last_binding(scope, name)) {
            struct py_target target = find_in_scope(program, scope, name, before);
            if (target.kind != PY_UNBOUND)
                return target;
            if (is_function)
                return of_kind(PY_UNKNOWN);
        }
        // A function runs later, so it sees bindings that come after it.
        if (is_function)
            before = NULL;
    }
    struct py_target target = find_in_scope(program, scope, name, before);
    // Importing a submodule, at any time, rebinds its name in the package.
    if (scope->module->is_package && target.kind == PY_EXTERNAL &&
        submodule(program, scope->module->name, name).kind == PY_MODULE)
        target.is_ambiguous = true;
    return target;
}

struct py_target py_resolve(struct py_program *program, const struct py_statement *statement,
                            struct py_span name)
{
    if (py_is_empty(name))
        return of_kind(PY_UNKNOWN);
    struct py_target target = look_up(program, statement, py_text(name.first));
    for (const struct py_token *part = name.first + 1; part < name.end; part += 2)
        target = member_of(program, target, py_text(part + 1), NULL);
    return target;
}

struct py_target py_resolve_member(struct py_program *program, const struct py_module *module,
                                   str name)
{
    return member_of(program, (struct py_target){.kind = PY_MODULE, .module = module}, name, NULL);
}
