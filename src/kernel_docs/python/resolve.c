#include "kernel_docs/python/resolve.h"

#include "common/base/hash.h"
#include "kernel_docs/python/exports.h"

enum {
    DEEPEST = 200,     // imports and aliases, one through another
    MAX_STEPS = 10000, // for one name
    MAX_CANDIDATES = 16,
};

struct py_module *py_program_find(const struct py_program *program, str name)
{
    uint32_t id = map_get(&program->module_ids, hash_key(name));
    return id == MAP_ABSENT ? NULL : program->modules.items[id];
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

// Every way down passes here, so cycles end.
static bool descend(struct py_program *program)
{
    if (!program->depth)
        program->steps_left = MAX_STEPS;
    bool may = program->depth < DEEPEST && program->steps_left > 0;
    program->depth += may;
    program->steps_left -= may;
    return may;
}

static struct py_target module_named(const struct py_program *program, const char *name)
{
    const struct py_module *module = py_program_find(program, str_from(name));
    return (struct py_target){
        .kind = module ? PY_MODULE : PY_OUTSIDE, .name = name, .module = module};
}

static struct py_target submodule(const struct py_program *program, const char *package, str name)
{
    return module_named(program, arena_printf(program->arena, "%s.%.*s", package, STR_ARG(name)));
}

static struct py_target find_in(struct py_program *program, const struct py_scope *scope, str name,
                                const struct py_statement *before);

static struct py_target member_of(struct py_program *program, struct py_target owner, str name,
                                  const struct py_statement *before)
{
    struct py_target member = of_kind(PY_UNKNOWN);
    if (owner.kind == PY_OUTSIDE) {
        member = submodule(program, owner.name, name);
    } else if (owner.kind == PY_MODULE) {
        const struct py_module *module = owner.module;
        member = find_in(program, &module->scope, name, before);
        struct py_target file =
            module->is_package ? submodule(program, module->name, name) : of_kind(PY_UNBOUND);
        // The builder adds "_ops" to the package.
        if (member.kind <= PY_UNKNOWN &&
            (file.kind == PY_MODULE || (file.kind == PY_OUTSIDE && str_is(name, "_ops"))))
            member = file;
        else if (member.kind == PY_UNBOUND &&
                 (module->fault.cause || py_makes_names(module) ||
                  STR_IS_ANY(name, "__doc__", "__name__", "__file__", "__path__", "__package__")))
            member.kind = PY_UNKNOWN;
    }
    member.is_one_of_several |= owner.is_one_of_several;
    return member;
}

static struct py_target follow(struct py_program *program, const struct py_binding *binding)
{
    const struct py_statement *statement = binding->statement;
    const struct py_module *module = statement->scope->module;
    if (binding->kind == PY_BINDS_NOTHING)
        return of_kind(PY_UNBOUND);
    if (binding->kind == PY_BINDS_IMPORT) {
        struct py_target from = module_named(program, binding->from);
        bool is_own = from.module == module && !statement->scope->outer;
        return binding->member.length
                   ? member_of(program, from, binding->member, is_own ? statement : NULL)
                   : from;
    }
    struct py_span rest = py_unwrap(binding->value), alias = py_take_dotted(&rest);
    struct py_target target = !py_is_empty(alias) && py_is_empty(rest)
                                  ? py_resolve(program, statement, alias)
                                  : of_kind(PY_UNKNOWN);
    if (target.kind > PY_UNKNOWN)
        return target;
    return (struct py_target){.kind = PY_BOUND, .module = module, .binding = binding};
}

static struct py_target target_of(struct py_program *program, struct py_binding *binding)
{
    if (!binding->target) {
        binding->target = ARENA_NEW(program->arena, struct py_target);
        // Which is what a cycle finds.
        binding->target->kind = PY_UNKNOWN;
        *binding->target = follow(program, binding);
    }
    return *binding->target;
}

static bool is_same(struct py_target a, struct py_target b)
{
    return a.kind == b.kind && a.module == b.module && a.binding == b.binding &&
           (a.kind != PY_OUTSIDE || strcmp(a.name, b.name) == 0);
}

static bool comes_before(const struct py_binding *binding, const struct py_statement *statement)
{
    return !statement || binding->statement->span.first < statement->span.first;
}

// Of the bindings that may be in force, the earliest: later ones are fallbacks, as a rule.
static struct py_target choose(struct py_program *program, struct py_binding *binding)
{
    struct py_target chosen = of_kind(PY_UNBOUND);
    for (int i = 0; binding && i < MAX_CANDIDATES;
         binding = binding->is_conditional ? binding->earlier : NULL, i++) {
        struct py_target target = target_of(program, binding);
        bool is_none = target.kind == PY_BOUND && py_is_only(target.binding->value, "None");
        bool was_none = chosen.kind == PY_BOUND && py_is_only(chosen.binding->value, "None");
        if (chosen.kind != PY_UNBOUND && (is_none || target.kind == PY_UNBOUND))
            continue;
        target.is_one_of_several |=
            chosen.is_one_of_several ||
            (chosen.kind != PY_UNBOUND && !was_none && !is_same(chosen, target));
        chosen = target;
    }
    return chosen;
}

// What the "import *" statements after `floor` give.
static struct py_target find_in_stars(struct py_program *program, const struct py_scope *scope,
                                      str name, const struct py_binding *floor,
                                      const struct py_statement *before)
{
    struct py_target found = of_kind(PY_UNBOUND);
    const struct py_binding *star = py_last_binding(scope, STR("*"));
    for (; star && found.kind <= PY_UNKNOWN && (!floor || comes_before(floor, star->statement));
         star = star->earlier) {
        const struct py_module *from = py_program_find(program, str_from(star->from));
        if (!comes_before(star, before) || from == scope->module)
            continue;
        struct py_target target = of_kind(PY_UNKNOWN);
        if (from)
            target = py_star_gives(from, name) ? py_resolve_member(program, from, name)
                                               : of_kind(PY_UNBOUND);
        found = target.kind > found.kind ? target : found;
    }
    return found;
}

static struct py_target find_in(struct py_program *program, const struct py_scope *scope, str name,
                                const struct py_statement *before)
{
    if (!descend(program))
        return of_kind(PY_UNKNOWN);
    struct py_binding *binding = py_last_binding(scope, name);
    while (binding && !comes_before(binding, before))
        binding = binding->earlier;
    struct py_target target =
        scope->outer ? of_kind(PY_UNBOUND) : find_in_stars(program, scope, name, binding, before);
    if (binding && target.kind <= PY_UNKNOWN)
        target = choose(program, binding);
    program->depth--;
    return target;
}

static struct py_target look_up(struct py_program *program, const struct py_statement *statement,
                                str name)
{
    const struct py_statement *before = statement;
    for (const struct py_scope *scope = statement->scope;; scope = scope->outer) {
        bool is_function = scope->definition && !scope->definition->is_class;
        if (!scope->outer) {
            struct py_target target = find_in(program, scope, name, before);
            // Importing a file of a package binds its name there, whenever that happens.
            if (scope->module->is_package && target.kind == PY_OUTSIDE)
                target.is_one_of_several |=
                    submodule(program, scope->module->name, name).kind == PY_MODULE;
            return target;
        }
        if ((is_function || scope == statement->scope) && py_last_binding(scope, name)) {
            struct py_target target = find_in(program, scope, name, before);
            if (is_function || target.kind != PY_UNBOUND)
                return target.kind == PY_UNBOUND ? of_kind(PY_UNKNOWN) : target;
        }
        before = is_function ? NULL : before;
    }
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
