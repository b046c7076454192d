// Finds the arguments that a call of a Python class takes.
#include "common/base/hash.h"
#include "kernel_docs/extract/reader.h"

enum {
    MAX_CLASSES = 32 // that are visited for one class
};

struct constructor_search {
    struct py_program *program;
    int visited;
    schema_argument_list fields; // one that __init__ does not take has no name
    struct map field_ids;
};

// If `span` is "NAME", "a.NAME" or a call or subscript of those, gives what is in the brackets.
static bool is_use_of(struct py_span span, const char *last_part, struct py_span *arguments)
{
    struct py_span name = py_take_dotted(&span);
    if (py_is_empty(name) || !py_is(name.end - 1, last_part))
        return false;
    if (arguments && py_starts(span, "("))
        *arguments = py_inside(span.first);
    return true;
}

static bool has_option(struct py_span arguments, const char *keyword, const char *value)
{
    return py_is_only(py_find_argument(arguments, -1, str_from(keyword)), value);
}

// A dataclass or a named tuple. `options` gets the decorator's arguments.
static bool is_record(const struct py_definition *class, struct py_span *options)
{
    VEC_EACH (decorator, &class->decorators)
        if (is_use_of(*decorator, "dataclass", options))
            return true;
    return is_use_of(class->parameters, "NamedTuple", NULL);
}

static const struct py_definition *class_named(const struct constructor_search *search,
                                               const struct py_definition *heir,
                                               struct py_span base)
{
    const struct py_definition *found =
        py_definition_of(py_resolve(search->program, heir->head, py_take_dotted(&base)));
    return found && found->is_class ? found : NULL;
}

static void add_field(struct constructor_search *search, const struct py_binding *binding,
                      bool is_keyword_only)
{
    struct arena *arena = search->program->arena;
    uint32_t id = map_get_or_put(&search->field_ids, hash_key(binding->name), search->fields.count);
    if (id == search->fields.count)
        ARENA_PUSH(arena, &search->fields, (struct schema_argument){0});
    struct schema_argument *field = &search->fields.items[id];
    struct py_span options = {0}, value = binding->value;
    if (is_use_of(value, "field", &options) || is_use_of(value, "Field", &options))
        value = py_find_argument(options, 0, STR("default"));
    struct py_span factory = py_find_argument(options, -1, STR("default_factory"));
    field->name = has_option(options, "init", "False") ? NULL : arena_copy(arena, binding->name);
    field->type = py_span_text(binding->annotation, arena);
    field->is_keyword_only = has_option(options, "kw_only", "True") ||
                             (is_keyword_only && !has_option(options, "kw_only", "False"));
    if (!py_is_empty(value))
        field->default_value = py_span_text(value, arena);
    else if (!py_is_empty(factory))
        field->default_value = arena_printf(arena, "%s()", py_span_text(factory, arena));
}

// Those of the last base come first.
static void add_fields(struct constructor_search *search, const struct py_definition *class)
{
    const struct py_definition *bases[MAX_CLASSES];
    size_t count = 0;
    for (struct py_span rest = class->parameters;
         !py_is_empty(rest) && search->visited < MAX_CLASSES; search->visited++)
        bases[count++] = class_named(search, class, py_next(&rest, ","));
    for (; count; count--)
        if (bases[count - 1])
            add_fields(search, bases[count - 1]);
    struct py_span options = {0};
    if (!is_record(class, &options))
        return;
    bool is_keyword_only = has_option(options, "kw_only", "True");
    VEC_EACH (binding, &class->scope.bindings) {
        struct py_span annotation = (*binding)->annotation;
        if (is_use_of(annotation, "KW_ONLY", NULL))
            is_keyword_only = true;
        else if (!py_is_empty(annotation) && !is_use_of(annotation, "ClassVar", NULL))
            add_field(search, *binding, is_keyword_only);
    }
}

static void take_fields(struct constructor_search *search, const struct py_definition *class,
                        struct api_item *item)
{
    add_fields(search, class);
    for (int is_keyword_only = 0; is_keyword_only < 2; is_keyword_only++)
        VEC_EACH (field, &search->fields)
            if (field->name && field->is_keyword_only == is_keyword_only)
                ARENA_PUSH(search->program->arena, &item->parameters, *field);
    item->has_parameters = true;
}

// A decorator such as those of attrs may turn annotations into arguments.
static bool may_generate_init(const struct py_definition *class)
{
    VEC_EACH (binding, &class->scope.bindings)
        if (class->decorators.count && !py_is_empty((*binding)->annotation))
            return true;
    return false;
}

static bool takes_no_arguments(struct py_span base)
{
    return is_use_of(base, "object", NULL) || is_use_of(base, "Module", NULL) ||
           is_use_of(base, "ABC", NULL) || is_use_of(base, "Generic", NULL);
}

// Whether it has a statement `super().__init__(*args, **options)`.
static bool passes_arguments_on(const struct py_definition *init)
{
    VEC_EACH (statement, &init->body) {
        struct py_span rest = (*statement)->span;
        if (py_take(&rest, "super") && py_take(&rest, "(") && py_take(&rest, ".") &&
            py_take(&rest, "__init__") && py_is_only(rest, "(")) {
            struct py_span arguments = py_inside(rest.first);
            bool has_positional = py_next_argument(&arguments).is_starred;
            bool has_keywords = !py_is_empty(arguments) && py_next_argument(&arguments).is_starred;
            return has_positional && has_keywords && py_is_empty(arguments);
        }
    }
    return false;
}

// Null stands for a class from outside the project.
struct ancestors {
    const struct py_definition *items[MAX_CLASSES];
    size_t count;
};

// Lists a class and its ancestors, depth first. False if there are too many.
static bool add_ancestors(const struct constructor_search *search,
                          const struct py_definition *class, struct ancestors *all)
{
    if (all->count == MAX_CLASSES)
        return false;
    all->items[all->count] = class;
    all->count++;
    for (struct py_span rest = class ? class->parameters : (struct py_span){0};
         !py_is_empty(rest);) {
        struct py_argument argument = py_next_argument(&rest);
        const struct py_definition *base = class_named(search, class, argument.value);
        if (argument.keyword.length || (!base && takes_no_arguments(argument.value)))
            continue;
        if (!add_ancestors(search, base, all))
            return false;
    }
    return true;
}

// Python looks in a base only after all that inherit from it.
static bool comes_again(const struct ancestors *all, size_t index)
{
    for (size_t i = index + 1; i < all->count; i++)
        if (all->items[i] == all->items[index])
            return true;
    return false;
}

// Returns false if the class leaves its construction to the next. Otherwise fills `item`, if the
// constructor is known.
static bool find_constructor(struct constructor_search *search, const struct py_definition *class,
                             struct api_item *item)
{
    const struct py_binding *own = py_last_binding(&class->scope, STR("__init__"));
    if (!own)
        own = py_last_binding(&class->scope, STR("__new__"));
    if (own) {
        if (!own->definition || own->definition->is_class)
            return true;
        api_read_parameters(own->definition, item, search->program->arena);
        item->takes_self = item->parameters.count && item->parameters.items[0].name[0] != '*';
        return !api_only_forwards(item) || !passes_arguments_on(own->definition);
    }
    struct py_span options = {0};
    if (is_record(class, &options) && !has_option(options, "init", "False")) {
        take_fields(search, class, item);
        return true;
    }
    return may_generate_init(class);
}

void constructor_read(struct py_program *program, const struct py_definition *class,
                      struct api_item *item)
{
    struct constructor_search search = {.program = program};
    struct ancestors all = {0};
    bool is_whole = add_ancestors(&search, class, &all), is_decided = false;
    struct api_item found = {0};
    for (size_t i = 0; i < all.count && !is_decided; i++) {
        found = (struct api_item){0};
        is_decided = !all.items[i];
        if (all.items[i] && !comes_again(&all, i))
            is_decided = find_constructor(&search, all.items[i], &found);
    }
    if (!is_decided) // it is that of `object`
        found = (struct api_item){.has_parameters = is_whole};
    item->parameters = found.parameters;
    item->has_parameters = found.has_parameters;
    item->positional_only = found.positional_only;
    item->takes_self = found.takes_self;
    map_free(&search.field_ids);
}
