// The package's public names, with what each turns out to be.
#include "common/base/hash.h"
#include "common/base/suggest.h"
#include "kernel_docs/extract/reader.h"

enum {
    LINE_WIDTH = 88,
    MAX_MODULE_DEPTH = 2, // the package is 0
    MAX_BASES = 16,       // of one class, and of those
    MAX_STARS = 200,      // "import *", one through another
};

struct lister {
    struct reader *reader;
    struct map first_ids; // of each definition and module, among `paths`
    string_list paths;
};

const char *api_signature(const struct py_definition *definition, str name, struct arena *arena)
{
    string_list parameters = {0};
    for (struct py_span rest = definition->parameters; !py_is_empty(rest);)
        ARENA_PUSH(arena, &parameters, py_spell(py_next(&rest, ","), arena));
    const char *head = arena_printf(arena, "%s %.*s%s",
                                    definition->is_class   ? "class"
                                    : definition->is_async ? "async def"
                                                           : "def",
                                    STR_ARG(name), py_spell(definition->type_parameters, arena));
    const char *tail = py_is_empty(definition->returns)
                           ? ""
                           : arena_printf(arena, " -> %s", py_spell(definition->returns, arena));
    if (definition->is_class && !parameters.count)
        return head;
    const char *line =
        arena_printf(arena, "%s(%s)%s", head, prose_join(arena, &parameters, ", "), tail);
    if (strlen(line) <= LINE_WIDTH || !parameters.count)
        return line;
    return arena_printf(arena, "%s(\n    %s,\n)%s", head, prose_join(arena, &parameters, ",\n    "),
                        tail);
}

static const char *variable_signature(const struct py_binding *binding, const char *name,
                                      struct arena *arena)
{
    const char *value = py_spell(binding->value, arena),
               *annotation = py_spell(binding->annotation, arena);
    bool is_short = strlen(value) <= LINE_WIDTH && !strchr(value, '\n');
    return arena_printf(arena, "%s%s%s%s%s", name, *annotation ? ": " : "", annotation,
                        *value ? " = " : "", is_short ? value : "...");
}

static bool has_decorator(const struct py_definition *definition, const char *last_word)
{
    VEC_EACH (decorator, &definition->decorators) {
        struct py_span rest = *decorator, name = py_take_dotted(&rest);
        if (!py_is_empty(name) && py_is(name.end - 1, last_word))
            return true;
    }
    return false;
}

static struct api_item describe_binding(const struct py_binding *binding, const char *name,
                                        struct arena *arena)
{
    static const char *const telling[] = {"staticmethod", "classmethod", "property",
                                          "cached_property", "dataclass"};
    const struct py_definition *definition = binding->definition;
    struct api_item item = {
        .name = name,
        .kind = API_VARIABLE,
        .place = {binding->statement->scope->module->path, binding->statement->span.first->line}};
    if (!definition) {
        item.signature = variable_signature(binding, name, arena);
        return item;
    }
    item.kind = definition->is_class ? API_CLASS : API_FUNCTION;
    item.signature = api_signature(definition, str_from(name), arena);
    item.docstring = py_docstring(&definition->scope, arena);
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        if (has_decorator(definition, telling[i]))
            item.signature = arena_printf(arena, "@%s\n%s", telling[i], item.signature);
    return item;
}

static bool has_item(const api_list *items, str name)
{
    VEC_EACH (item, items)
        if (str_is(name, item->name))
            return true;
    return false;
}

// Its own attributes and methods, and the constructor and `forward` that it inherits from the
// project.
static void add_class_members(struct reader *reader, const struct py_definition *class,
                              int *visited, api_list *members)
{
    bool is_base = (*visited)++;
    VEC_EACH (each, &class->scope.bindings) {
        const struct py_binding *binding = py_last_binding(&class->scope, (*each)->name);
        while (binding->earlier && binding->definition &&
               (has_decorator(binding->definition, "setter") ||
                has_decorator(binding->definition, "deleter")))
            binding = binding->earlier;
        bool is_key = STR_IS_ANY(binding->name, "__init__", "__call__", "forward");
        if (binding == *each && (binding->definition || binding->kind == PY_BINDS_VALUE) &&
            (is_key || (!is_base && !str_starts(binding->name, "_"))) &&
            !(is_base && has_item(members, binding->name)))
            ARENA_PUSH(
                reader->arena, members,
                describe_binding(binding, arena_copy(reader->arena, binding->name), reader->arena));
    }
    for (struct py_span bases = class->parameters; !py_is_empty(bases) && *visited < MAX_BASES;) {
        struct py_span name = py_next(&bases, ",");
        const struct py_definition *base =
            py_definition_of(py_resolve(&reader->program, class->head, py_take_dotted(&name)));
        if (base && base->is_class)
            add_class_members(reader, base, visited, members);
    }
}

// Remembers an object's path, and gives the one under which it was listed before.
static const char *earlier_path(struct lister *lister, const void *object, const char *path)
{
    uint32_t id = map_get_or_put(&lister->first_ids, (uintptr_t)object, lister->paths.count);
    if (id < lister->paths.count)
        return lister->paths.items[id];
    ARENA_PUSH(lister->reader->arena, &lister->paths, path);
    return NULL;
}

// Whether it comes from a module of the package that is not there.
static bool is_lost(const struct reader *reader, struct py_target target)
{
    str name = str_from(target.kind == PY_OUTSIDE ? target.name : "");
    return name.length && !package_generated_member(name.data) &&
           str_is(str_next(&name, '.'), reader->manifest->package);
}

// "f = wrap(f)" is a decorator spelt out.
static struct py_target undecorated(struct py_program *program, struct py_target target)
{
    struct py_span rest = target.kind == PY_BOUND ? target.binding->value : (struct py_span){0};
    if (py_is_empty(py_take_dotted(&rest)) || !py_starts(rest, "("))
        return target;
    rest = py_inside(py_is(rest.first + rest.first->size, "(") ? rest.first + rest.first->size
                                                               : rest.first);
    struct py_span wrapped = py_next(&rest, ",");
    if (wrapped.end - wrapped.first != 1 ||
        !str_equal(py_text(wrapped.first), target.binding->name))
        return target;
    struct py_target inner = py_resolve(program, target.binding->statement, wrapped);
    return py_definition_of(inner) ? inner : target;
}

static struct api_item describe(struct lister *lister, struct py_target target, const char *name,
                                const char *path)
{
    struct arena *arena = lister->reader->arena;
    struct api_item item = {.name = name,
                            .kind = target.kind == PY_UNBOUND ? API_UNBOUND : API_UNKNOWN};
    target = undecorated(&lister->reader->program, target);
    if (target.kind == PY_OUTSIDE && !is_lost(lister->reader, target)) {
        const char *member = package_generated_member(target.name);
        item.kind = member && (strcmp(member, "ops") == 0 || str_starts(str_from(member), "ops."))
                        ? API_OP
                        : API_EXTERNAL;
        item.signature = member ? member : target.name;
    } else if (target.kind == PY_MODULE) {
        item = (struct api_item){.name = name,
                                 .kind = API_MODULE,
                                 .place = {target.module->path, 0},
                                 .docstring = py_docstring(&target.module->scope, arena),
                                 .same_as = earlier_path(lister, target.module, path)};
    } else if (target.kind == PY_BOUND) {
        item = describe_binding(target.binding, name, arena);
        item.same_as =
            target.binding->definition ? earlier_path(lister, target.binding, path) : NULL;
        if (item.kind == API_CLASS)
            add_class_members(lister->reader, target.binding->definition, &(int){0}, &item.members);
    }
    item.object = target.binding ? (const void *)target.binding : target.module;
    item.is_one_of_several = target.is_one_of_several;
    return item;
}

struct public_name {
    const char *name;
    struct py_target target;
    bool is_conditional;
};

typedef VEC(struct public_name) public_name_list;

static void add_name(struct reader *reader, const struct py_module *module, struct public_name name,
                     struct map *seen, public_name_list *names)
{
    if (map_get_or_put(seen, hash_key(str_from(name.name)), names->count) != names->count)
        return;
    name.target = py_resolve_member(&reader->program, module, str_from(name.name));
    ARENA_PUSH(reader->arena, names, name);
}

// Without __all__: what `from` defines with no leading underscore and, if it is a package, takes
// from the project. What a plain module imports is only for its own use.
static void add_unlisted(struct reader *reader, const struct py_module *module,
                         const struct py_module *from, int stars, struct map *seen,
                         public_name_list *names)
{
    if (from != module && from->exports.is_given) {
        VEC_EACH (export, &from->exports.names)
            add_name(reader, module, (struct public_name){.name = export->name}, seen, names);
        return;
    }
    VEC_EACH (each, &from->scope.bindings) {
        const struct py_binding *binding = *each;
        struct py_target target = py_resolve_member(&reader->program, module, binding->name);
        const struct py_module *starred =
            str_is(binding->name, "*") ? py_program_find(&reader->program, str_from(binding->from))
                                       : NULL;
        bool is_layer = str_ends(str_from(module->name), ".layers") && py_definition_of(target) &&
                        py_last_binding(&target.binding->definition->scope, STR("forward"));
        if (starred && map_get_or_put(seen, (uintptr_t)starred, (size_t)stars) == (uint32_t)stars &&
            stars < MAX_STARS)
            add_unlisted(reader, module, starred, stars + 1, seen, names);
        else if (!str_starts(binding->name, "_") && target.kind >= PY_MODULE &&
                 !binding->statement->is_dormant && binding->kind != PY_BINDS_OTHER &&
                 (binding->kind != PY_BINDS_IMPORT || from->is_package || is_layer) &&
                 (binding->kind != PY_BINDS_VALUE || !binding->is_conditional))
            add_name(reader, module,
                     (struct public_name){.name = arena_copy(reader->arena, binding->name)}, seen,
                     names);
    }
}

static public_name_list names_of(struct reader *reader, const struct py_module *module)
{
    public_name_list names = {0};
    struct map seen = {0};
    VEC_EACH (export, &module->exports.names)
        add_name(
            reader, module,
            (struct public_name){.name = export->name, .is_conditional = export->is_conditional},
            &seen, &names);
    if (!module->exports.is_given)
        add_unlisted(reader, module, module, 0, &seen, &names);
    if (module->exports.unreadable_line) {
        struct place place = {module->path, module->exports.unreadable_line};
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, place,
               "what this adds to `__all__` cannot be told without running the code");
        reader_note_gap(reader);
    }
    map_free(&seen);
    return names;
}

// A module's own names come before those of the modules in it, so that the shortest path is first.
static api_list list_module(struct lister *lister, const struct py_module *module,
                            const char *prefix, int depth)
{
    struct arena *arena = lister->reader->arena;
    public_name_list names = names_of(lister->reader, module);
    api_list items = {0};
    VEC_EACH (name, &names) {
        ARENA_PUSH(arena, &items,
                   describe(lister, name->target, name->name,
                            arena_printf(arena, "%s%s", prefix, name->name)));
        VEC_LAST(&items)->is_conditional = name->is_conditional;
    }
    for (size_t i = 0; i < items.count && depth < MAX_MODULE_DEPTH; i++) {
        struct api_item *item = &items.items[i];
        if (item->kind == API_MODULE && !item->same_as)
            item->members =
                list_module(lister, names.items[i].target.module,
                            arena_printf(arena, "%s%s.", prefix, item->name), depth + 1);
    }
    return items;
}

static void check_exports(struct reader *reader, const struct py_module *module)
{
    VEC_EACH (export, &module->exports.names) {
        struct place place = {module->path, export->line};
        if (export->lacks_quotes)
            REPORT(
                reader, RULE_BAD_EXPORT, SEVERITY_WARNING, place,
                "`__all__` holds `%s` itself rather than its name in quotes, so `import *` fails",
                export->name);
        struct py_target target =
            py_resolve_member(&reader->program, module, str_from(export->name));
        if (is_lost(reader, target))
            REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, place,
                   "`%s` is `%s`, whose module is no Python file of the project", export->name,
                   target.name);
        if (target.kind != PY_UNBOUND)
            continue;
        struct suggestion suggestion = {.typed = str_from(export->name)};
        VEC_EACH (binding, &module->scope.bindings)
            if (!str_is((*binding)->name, export->name))
                suggestion_offer(&suggestion, arena_copy(reader->arena, (*binding)->name));
        REPORT(reader, RULE_UNBOUND_EXPORT, SEVERITY_ERROR, place,
               "`%s` is in `__all__`, but is never bound%s", export->name,
               suggestion_hint(&suggestion, reader->arena));
    }
}

void api_read(struct reader *reader)
{
    const struct manifest *manifest = reader->manifest;
    const struct py_module *package =
        py_program_find(&reader->program, str_from(manifest->package));
    VEC_EACH (module, &reader->program.modules)
        check_exports(reader, *module);
    if (!package || !package->path) {
        struct place place = {MANIFEST_NAME, 1};
        REPORT(reader, RULE_MISSING_PACKAGE, SEVERITY_WARNING, place,
               "there is no `%s/%s/__init__.py`, so the project has no Python API",
               framework_folder(manifest->framework), manifest->package);
        return;
    }
    struct lister lister = {.reader = reader};
    earlier_path(&lister, package, manifest->package);
    reader->reference->docstring = py_docstring(&package->scope, reader->arena);
    reader->reference->public = list_module(&lister, package, "", 0);
    // The kernels library finds layers by that name, whatever __all__ says.
    struct py_target layers = py_resolve_member(&reader->program, package, STR("layers"));
    VEC_EACH (item, &reader->reference->public)
        if (item->kind == API_MODULE && strcmp(item->name, "layers") == 0)
            reader->reference->layers = *item;
    if (!reader->reference->layers.name && layers.kind == PY_MODULE) {
        reader->reference->layers = describe(&lister, layers, "layers", "layers");
        reader->reference->layers.members = list_module(&lister, layers.module, "layers.", 1);
    }
    VEC_EACH (binding, &package->scope.bindings)
        reader->reference->imports_layers |=
            str_is((*binding)->name, "layers") ||
            ((*binding)->from && strstr((*binding)->from, ".layers"));
    map_free(&lister.first_ids);
}
