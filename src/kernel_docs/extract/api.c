// Lists the package's public names, and resolves what each one is.
#include "common/base/hash.h"
#include "common/base/suggest.h"
#include "kernel_docs/extract/reader.h"

enum {
    LINE_WIDTH = 88,
    MAX_MODULE_DEPTH = 2, // the package is 0
    MAX_BASES = 16,       // of one class, direct and indirect
    MAX_STARS = 200,      // in a chain of star imports
};

struct api_lister {
    struct project_reader *reader;
    struct map first_ids; // of each definition and module, among `paths`
    string_list paths;
};

const char *api_signature(const struct py_definition *definition, str name, struct arena *arena)
{
    string_list parameters = {0};
    for (struct py_span rest = definition->parameters; !py_is_empty(rest);)
        ARENA_PUSH(arena, &parameters, py_span_text(py_next(&rest, ","), arena));
    const char *keyword = "def";
    if (definition->is_class)
        keyword = "class";
    else if (definition->is_async)
        keyword = "async def";
    const char *head = arena_printf(arena, "%s %.*s%s", keyword, STR_ARG(name),
                                    py_span_text(definition->type_parameters, arena));
    const char *tail = "";
    if (!py_is_empty(definition->returns))
        tail = arena_printf(arena, " -> %s", py_span_text(definition->returns, arena));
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
    const char *annotation = py_span_text(binding->annotation, arena);
    const char *value = py_span_text(binding->value, arena);
    if (strlen(value) > LINE_WIDTH || strchr(value, '\n'))
        value = "...";
    struct buffer text = {0};
    buffer_puts(&text, name);
    if (*annotation)
        buffer_printf(&text, ": %s", annotation);
    if (*value)
        buffer_printf(&text, " = %s", value);
    return buffer_finish(&text, arena);
}

static bool has_decorator(const struct py_definition *definition, const char *last_part)
{
    VEC_EACH (decorator, &definition->decorators) {
        struct py_span rest = *decorator;
        struct py_span name = py_take_dotted(&rest);
        if (!py_is_empty(name) && py_is(name.end - 1, last_part))
            return true;
    }
    return false;
}

static size_t positional_only_count(const struct py_definition *function)
{
    size_t count = 0;
    for (struct py_span rest = function->parameters; !py_is_empty(rest); count++)
        if (py_is_only(py_next(&rest, ","), "/"))
            return count;
    return 0;
}

void api_read_parameters(const struct py_definition *function, struct api_item *item,
                         struct arena *arena)
{
    item->parameters = python_parameters(function, &(string_list){0}, arena);
    item->positional_only = positional_only_count(function);
    item->has_parameters = true;
}

bool api_only_forwards(const struct api_item *item)
{
    const schema_argument_list *all = &item->parameters;
    size_t first = item->takes_self;
    return all->count == first + 2 && all->items[first].name[0] == '*' &&
           all->items[first + 1].name[0] == '*';
}

// A display such as "[a, b]", or an expression with no names and no brackets.
static bool is_literal(struct py_span value)
{
    value = py_unwrap(value);
    if (py_is_only(value, "(") || py_is_only(value, "[") || py_is_only(value, "{"))
        return true;
    PY_EACH (token, value)
        if (token->size > 1 ||
            (token->kind == PY_NAME && !STR_IS_ANY(py_text(token), "None", "True", "False")))
            return false;
    return !py_is_empty(value);
}

static struct api_item describe_binding(const struct py_binding *binding, const char *name,
                                        struct arena *arena)
{
    static const char *const shown_decorators[] = {"staticmethod", "classmethod", "property",
                                                   "cached_property", "dataclass"};
    const struct py_definition *definition = binding->definition;
    struct api_item item = {.name = name,
                            .kind = API_VARIABLE,
                            .location = {binding->statement->scope->module->path,
                                         binding->statement->span.first->line}};
    if (!definition) {
        item.signature = variable_signature(binding, name, arena);
        item.is_literal = !binding->is_conditional && is_literal(binding->value);
        return item;
    }
    item.kind = definition->is_class ? API_CLASS : API_FUNCTION;
    item.signature = api_signature(definition, str_from(name), arena);
    item.docstring = py_docstring(&definition->scope, arena);
    if (!definition->is_class) {
        api_read_parameters(definition, &item, arena);
        item.form = definition->is_async ? "coroutine function" : "function";
        if (has_decorator(definition, "property") || has_decorator(definition, "cached_property"))
            item.form = "property";
    }
    for (size_t i = 0; i < COUNT_OF(shown_decorators); i++)
        if (has_decorator(definition, shown_decorators[i]))
            item.signature = arena_printf(arena, "@%s\n%s", shown_decorators[i], item.signature);
    return item;
}

static bool has_item(const api_list *items, str name)
{
    VEC_EACH (item, items)
        if (str_is(name, item->name))
            return true;
    return false;
}

// The last binding of a name in a class. For a property it is the getter.
static const struct py_binding *member_binding(const struct py_definition *class, str name)
{
    const struct py_binding *binding = py_last_binding(&class->scope, name);
    while (binding->previous && binding->definition &&
           (has_decorator(binding->definition, "setter") ||
            has_decorator(binding->definition, "deleter")))
        binding = binding->previous;
    return binding;
}

static bool is_shown_member(const struct py_binding *binding, bool is_inherited,
                            const api_list *members)
{
    if (!binding->definition && binding->kind != PY_BINDS_VALUE)
        return false;
    bool is_always_shown = STR_IS_ANY(binding->name, "__init__", "__call__", "forward");
    if (is_inherited)
        return is_always_shown && !has_item(members, binding->name);
    return is_always_shown || !str_starts(binding->name, "_");
}

// Adds a class's own attributes and methods, then the __init__, __call__ and forward that it
// inherits from classes of the project.
static void add_class_members(struct project_reader *reader, const struct py_definition *class,
                              int *visited, struct api_item *item)
{
    bool is_base = *visited > 0;
    (*visited)++;
    VEC_EACH (each, &class->scope.bindings) {
        const struct py_binding *binding = *each;
        if (binding != member_binding(class, binding->name))
            continue;
        api_list *list = &item->members;
        if (!is_shown_member(binding, is_base, list))
            list = &item->unlisted;
        if (list == &item->unlisted && !is_shown_member(binding, false, NULL))
            continue;
        const char *name = arena_copy(reader->arena, binding->name);
        ARENA_PUSH(reader->arena, list, describe_binding(binding, name, reader->arena));
        struct api_item *member = VEC_LAST(list);
        member->takes_self = member->parameters.count &&
                             member->parameters.items[0].name[0] != '*' &&
                             !has_decorator(binding->definition, "staticmethod");
    }
    for (struct py_span bases = class->parameters; !py_is_empty(bases) && *visited < MAX_BASES;) {
        struct py_span argument = py_next(&bases, ",");
        struct py_span name = py_take_dotted(&argument);
        const struct py_definition *base =
            py_definition_of(py_resolve(&reader->program, class->head, name));
        if (base && base->is_class)
            add_class_members(reader, base, visited, item);
    }
}

static struct api_item describe_object(struct project_reader *reader,
                                       const struct py_binding *binding, const char *name)
{
    struct api_item item = describe_binding(binding, name, reader->arena);
    int visited = 0;
    if (item.kind == API_CLASS)
        add_class_members(reader, binding->definition, &visited, &item);
    if (item.kind == API_CLASS && reader->is_for_diff)
        constructor_read(&reader->program, binding->definition, &item);
    if (item.kind == API_VARIABLE && reader->is_for_diff)
        computed_function_read(&reader->program, binding, &item);
    return item;
}

// Returns the path under which `object` is already listed. If there is none, records `path` and
// returns null.
static const char *earlier_path(struct api_lister *lister, const void *object, const char *path)
{
    uint32_t id = map_get_or_put(&lister->first_ids, (uintptr_t)object, lister->paths.count);
    if (id < lister->paths.count)
        return lister->paths.items[id];
    ARENA_PUSH(lister->reader->arena, &lister->paths, path);
    return NULL;
}

// Whether the target is imported from a module of the package that does not exist.
static bool is_from_missing_module(const struct project_reader *reader, struct py_target target)
{
    if (target.kind != PY_EXTERNAL || package_generated_member(target.name))
        return false;
    str name = str_from(target.name);
    return str_is(str_next(&name, '.'), reader->manifest->package);
}

// Looks through "f = wrap(f)" and "f = wrap(options)(f)", which apply a decorator by hand.
static struct py_target undecorated(struct py_program *program, struct py_target target)
{
    if (target.kind != PY_BOUND)
        return target;
    struct py_span rest = target.binding->value;
    struct py_span decorator = py_take_dotted(&rest);
    if (py_is_empty(decorator) || !py_starts(rest, "("))
        return target;
    const struct py_token *bracket = rest.first;
    if (py_is(bracket + bracket->size, "("))
        bracket += bracket->size;
    rest = py_inside(bracket);
    struct py_span wrapped = py_next(&rest, ",");
    if (wrapped.end - wrapped.first != 1 ||
        !str_equal(py_text(wrapped.first), target.binding->name))
        return target;
    struct py_target inner = py_resolve(program, target.binding->statement, wrapped);
    if (py_definition_of(inner))
        return inner;
    return target;
}

static struct api_item describe(struct api_lister *lister, struct py_target target,
                                const char *name, const char *path)
{
    struct arena *arena = lister->reader->arena;
    struct api_item item = {.name = name,
                            .kind = target.kind == PY_UNBOUND ? API_UNBOUND : API_UNKNOWN};
    target = undecorated(&lister->reader->program, target);
    if (target.kind == PY_EXTERNAL && !is_from_missing_module(lister->reader, target)) {
        const char *member = package_generated_member(target.name);
        bool is_op = member && (strcmp(member, "ops") == 0 || str_starts(str_from(member), "ops."));
        item.kind = is_op ? API_OP : API_EXTERNAL;
        item.signature = text_or(member, target.name);
    } else if (target.kind == PY_MODULE) {
        item = (struct api_item){.name = name,
                                 .kind = API_MODULE,
                                 .location = {target.module->path, 0},
                                 .docstring = py_docstring(&target.module->scope, arena),
                                 .same_as = earlier_path(lister, target.module, path)};
    } else if (target.kind == PY_BOUND) {
        item = describe_object(lister->reader, target.binding, name);
        if (target.binding->definition)
            item.same_as = earlier_path(lister, target.binding, path);
    }
    item.object = target.module;
    if (target.binding)
        item.object = target.binding;
    item.is_ambiguous = target.is_ambiguous;
    return item;
}

struct public_name {
    const char *name;
    struct py_target target;
    bool is_conditional;
};

struct module_names {
    VEC(struct public_name) public;
    api_list unlisted;
};

static void add_name(struct project_reader *reader, const struct py_module *module,
                     struct public_name name, struct map *seen, struct module_names *names)
{
    uint32_t id = map_get_or_put(seen, hash_key(str_from(name.name)), names->public.count);
    if (id != names->public.count)
        return;
    name.target = py_resolve_member(&reader->program, module, str_from(name.name));
    ARENA_PUSH(reader->arena, &names->public, name);
}

// Whether a binding of `from` is public in `module`, which has no __all__. A package's imports from
// the project are public. A plain module's are not, except layers that `layers` imports.
static bool is_public(struct project_reader *reader, const struct py_module *module,
                      const struct py_module *from, const struct py_binding *binding)
{
    struct py_target target = py_resolve_member(&reader->program, module, binding->name);
    if (target.kind != PY_MODULE && target.kind != PY_BOUND)
        return false;
    if (str_starts(binding->name, "_") || binding->statement->is_skipped_on_import ||
        binding->kind == PY_BINDS_OTHER)
        return false;
    if (binding->kind == PY_BINDS_VALUE)
        return !binding->is_conditional;
    if (binding->kind != PY_BINDS_IMPORT || from->is_package)
        return true;
    const struct py_definition *definition = py_definition_of(target);
    return str_ends(str_from(module->name), ".layers") && definition &&
           py_last_binding(&definition->scope, STR("forward"));
}

// A function or a class that has moved, and is imported where it was, is still compared.
static struct api_item describe_unlisted(struct project_reader *reader,
                                         const struct py_module *module, str name)
{
    const char *copy = arena_copy(reader->arena, name);
    struct py_target target = {0};
    if (reader->is_for_diff)
        target = py_resolve_member(&reader->program, module, name);
    if (py_definition_of(target))
        return describe_object(reader, target.binding, copy);
    return (struct api_item){.name = copy, .kind = API_UNKNOWN};
}

// Adds the public names of a module with no __all__. `from` is that module, or one that it reaches
// through `stars` star imports.
static void add_implicit_names(struct project_reader *reader, const struct py_module *module,
                               const struct py_module *from, int stars, struct map *seen,
                               struct module_names *names)
{
    if (from != module && from->exports.is_present) {
        VEC_EACH (export, &from->exports.names)
            add_name(reader, module, (struct public_name){.name = export->name}, seen, names);
        return;
    }
    VEC_EACH (each, &from->scope.bindings) {
        const struct py_binding *binding = *each;
        if (is_public(reader, module, from, binding)) {
            const char *name = arena_copy(reader->arena, binding->name);
            add_name(reader, module, (struct public_name){.name = name}, seen, names);
        } else if (binding->kind == PY_BINDS_IMPORT || binding->kind == PY_BINDS_VALUE) {
            ARENA_PUSH(reader->arena, &names->unlisted,
                       describe_unlisted(reader, module, binding->name));
        }
        if (!str_is(binding->name, "*") || stars >= MAX_STARS)
            continue;
        const struct py_module *starred =
            py_program_find(&reader->program, str_from(binding->from));
        if (!starred)
            continue;
        // Following a module only at the depth where it was first seen ends import cycles.
        uint32_t first_depth = map_get_or_put(seen, (uintptr_t)starred, (size_t)stars);
        if (first_depth == (uint32_t)stars)
            add_implicit_names(reader, module, starred, stars + 1, seen, names);
    }
}

static struct module_names names_of(struct project_reader *reader, const struct py_module *module)
{
    struct module_names names = {0};
    struct map seen = {0};
    VEC_EACH (export, &module->exports.names)
        add_name(
            reader, module,
            (struct public_name){.name = export->name, .is_conditional = export->is_conditional},
            &seen, &names);
    if (!module->exports.is_present)
        add_implicit_names(reader, module, module, 0, &seen, &names);
    if (module->exports.dynamic_line) {
        struct file_location location = {module->path, module->exports.dynamic_line};
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, location,
               "what this adds to `__all__` cannot be told without running the code");
        reader_note_omission(reader);
    }
    map_free(&seen);
    return names;
}

// Lists a module's own names before those of its submodules, so that an object with several names
// is described under the shortest.
static api_list list_module(struct api_lister *lister, const struct py_module *module,
                            const char *prefix, int depth, api_list *unlisted)
{
    struct arena *arena = lister->reader->arena;
    struct module_names names = names_of(lister->reader, module);
    api_list items = {0};
    *unlisted = names.unlisted;
    VEC_EACH (name, &names.public) {
        ARENA_PUSH(arena, &items,
                   describe(lister, name->target, name->name,
                            arena_printf(arena, "%s%s", prefix, name->name)));
        VEC_LAST(&items)->is_conditional = name->is_conditional;
    }
    for (size_t i = 0; i < items.count && depth < MAX_MODULE_DEPTH; i++) {
        struct api_item *item = &items.items[i];
        if (item->kind == API_MODULE && !item->same_as)
            item->members = list_module(lister, names.public.items[i].target.module,
                                        arena_printf(arena, "%s%s.", prefix, item->name), depth + 1,
                                        &item->unlisted);
    }
    return items;
}

static void check_exports(struct project_reader *reader, const struct py_module *module)
{
    VEC_EACH (export, &module->exports.names) {
        struct file_location location = {module->path, export->line};
        if (export->is_unquoted)
            REPORT(
                reader, RULE_BAD_EXPORT, SEVERITY_WARNING, location,
                "`__all__` holds `%s` itself rather than its name in quotes, so `import *` fails",
                export->name);
        struct py_target target =
            py_resolve_member(&reader->program, module, str_from(export->name));
        // In an extension that is a compiled module.
        if (is_from_missing_module(reader, target) && !reader->manifest->is_extension)
            REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, location,
                   "`%s` is `%s`, whose module is no Python file of the project", export->name,
                   target.name);
        if (target.kind != PY_UNBOUND)
            continue;
        struct suggestion suggestion = {.typed = str_from(export->name)};
        if (reader_may_suggest(reader, module->scope.bindings.count))
            VEC_EACH (binding, &module->scope.bindings)
                if (!str_is((*binding)->name, export->name))
                    suggestion_offer(&suggestion, arena_copy(reader->arena, (*binding)->name));
        REPORT(reader, RULE_UNBOUND_EXPORT, SEVERITY_ERROR, location,
               "`%s` is in `__all__`, but the module never defines or imports it%s", export->name,
               suggestion_hint(&suggestion, reader->arena));
    }
}

// The `kernels` library looks for a module named "layers", whatever __all__ says.
static void find_layers(struct api_lister *lister, const struct py_module *package)
{
    struct project_reader *reader = lister->reader;
    struct py_target layers = py_resolve_member(&reader->program, package, STR("layers"));
    VEC_EACH (item, &reader->reference->public)
        if (item->kind == API_MODULE && strcmp(item->name, "layers") == 0)
            reader->reference->layers = *item;
    if (!reader->reference->layers.name && layers.kind == PY_MODULE) {
        reader->reference->layers = describe(lister, layers, "layers", "layers");
        reader->reference->layers.members =
            list_module(lister, layers.module, "layers.", 1, &reader->reference->layers.unlisted);
    }
    VEC_EACH (binding, &package->scope.bindings)
        reader->reference->imports_layers |=
            str_is((*binding)->name, "layers") ||
            ((*binding)->from && strstr((*binding)->from, ".layers"));
}

static bool is_public_module(const struct py_module *module)
{
    str name = str_from(module->name);
    return module->path && !str_contains(name, "._") && !str_contains(name, ".test_") &&
           !str_ends(name, ".conftest");
}

static bool is_in_other_package(const struct manifest *manifest, str module)
{
    str package = str_next(&module, '.');
    VEC_EACH (other, &manifest->other_packages)
        if (str_is(package, *other))
            return true;
    return false;
}

// Callers can import these whether or not the package does.
static void list_submodules(struct api_lister *lister)
{
    struct project_reader *reader = lister->reader;
    const char *prefix = arena_printf(reader->arena, "%s.", reader->manifest->package);
    VEC_EACH (module, &reader->program.modules) {
        str name = str_from((*module)->name);
        api_list *list = &reader->reference->other_modules;
        if (str_cut_prefix(&name, prefix))
            list = &reader->reference->submodules;
        else if (!is_in_other_package(reader->manifest, name))
            continue;
        if (!is_public_module(*module) || str_is(name, "setup"))
            continue;
        struct api_item item = {
            .name = name.data, .kind = API_MODULE, .location = {(*module)->path, 0}};
        item.members = list_module(lister, *module, arena_printf(reader->arena, "%s.", item.name),
                                   MAX_MODULE_DEPTH, &item.unlisted);
        ARENA_PUSH(reader->arena, list, item);
    }
}

void api_read(struct project_reader *reader)
{
    const struct manifest *manifest = reader->manifest;
    const struct py_module *package =
        py_program_find(&reader->program, str_from(manifest->package));
    VEC_EACH (module, &reader->program.modules)
        check_exports(reader, *module);
    if (manifest->is_extension && !package)
        return;
    if (!package || !package->path) {
        struct file_location location = {MANIFEST_NAME, 1};
        REPORT(reader, RULE_MISSING_PACKAGE, SEVERITY_WARNING, location,
               "there is no `%s/%s/__init__.py`, so the project has no Python API",
               framework_folder(manifest->framework), manifest->package);
        return;
    }
    struct api_lister lister = {.reader = reader};
    earlier_path(&lister, package, manifest->package);
    reader->reference->docstring = py_docstring(&package->scope, reader->arena);
    reader->reference->public = list_module(&lister, package, "", 0, &reader->reference->unlisted);
    if (!manifest->is_extension)
        find_layers(&lister, package);
    else if (reader->is_for_diff)
        list_submodules(&lister);
    map_free(&lister.first_ids);
}
