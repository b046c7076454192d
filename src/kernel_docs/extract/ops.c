// Joins defs and impls into ops.
#include "common/base/hash.h"
#include "kernel_docs/extract/conditions.h"
#include "kernel_docs/extract/reader.h"

// Registrations by their op's namespace and name.
struct op_index {
    struct map ids;
    VEC(index_list) lists;
};

struct op_name registration_name(const struct registration *registration)
{
    struct op_name name = schema_name(str_from(registration->text));
    if (!name.namespace.length && registration->namespace)
        name.namespace = str_from(registration->namespace);
    if (str_is(name.namespace, OWN_NAMESPACE))
        name.namespace = STR("");
    return name;
}

bool registration_is_def(const struct registration *registration)
{
    return registration->kind != REGISTRATION_IMPL && registration->kind != REGISTRATION_FAKE;
}

bool registration_has_name(const struct registration *registration)
{
    return registration->is_complete || strchr(registration->text, '(');
}

static uint64_t key_of(const struct registration *registration)
{
    struct op_name name = registration_name(registration);
    return (hash_key(name.name) + 3 * hash_key(name.namespace) +
            2 * (uint64_t)registration->is_in_module) >>
           1;
}

static const index_list *with_same_name(const struct op_index *index,
                                        const struct registration *registration)
{
    return &index->lists.items[map_get(&index->ids, key_of(registration))];
}

// What is known of the name narrows the ops that the registration may be about.
static void add_nameless(struct project_reader *reader, const struct registration *registration)
{
    struct op_name name = registration_name(registration);
    struct unknown_code code = {registration->location, 1U << registration->kind, NULL, STR("")};
    if (registration->function && registration->kind == REGISTRATION_DEF)
        code.kinds |= REGISTRATION_BIT(IMPL);
    // Without "::", the text so far may be the start of a namespace.
    if (name.namespace.length)
        code.namespace = arena_copy(reader->arena, name.namespace);
    if (name.namespace.length || registration->source)
        code.prefix = name.name;
    if (registration->kind == REGISTRATION_IMPL && strcmp(registration->key, "Meta") == 0)
        code.kinds = REGISTRATION_BIT(FAKE);
    ARENA_PUSH(reader->arena, &reader->unknowns, code);
    if (code.kinds == REGISTRATION_BIT(FAKE))
        return;
    REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, registration->location,
           "the name of this %s cannot be told without %s the code",
           registration->kind == REGISTRATION_IMPL ? "implementation's op" : "op",
           registration->source ? "compiling" : "running");
    reader_note_omission(reader);
}

static struct op_index index_registrations(struct project_reader *reader)
{
    struct op_index index = {0};
    for (size_t i = 0; i < reader->registrations.count; i++) {
        const struct registration *registration = &reader->registrations.items[i];
        if (!registration_has_name(registration)) {
            add_nameless(reader, registration);
            continue;
        }
        uint32_t id = map_get_or_put(&index.ids, key_of(registration), index.lists.count);
        if (id == index.lists.count)
            ARENA_PUSH(reader->arena, &index.lists, (index_list){0});
        ARENA_PUSH(reader->arena, &index.lists.items[id], (uint32_t)i);
    }
    return index;
}

// The backends that an impl serves, given the `builds` that have it. Any build can run an op on CPU
// tensors.
static backend_set served_by(const struct registration *impl, backend_set builds)
{
    backend_set of_key = backend_of_key(str_from(impl->key));
    if (of_key == BACKEND(CPU) && builds)
        return of_key;
    return of_key & builds;
}

// Whether an implementation with this key also runs on fake tensors.
static bool is_traceable_key(str key)
{
    return str_is(key, "meta") || str_contains(key, "Meta") || backend_of_key(key) == ALL_BACKENDS;
}

static const char *null_if_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static void add_implementation(struct project_reader *reader, struct op *op,
                               const struct registration *impl)
{
    struct implementation implementation = {
        .location = impl->location,
        .key = null_if_empty(impl->key),
        .condition = impl->condition,
        .is_certain = impl->is_certain,
        .function_name = null_if_empty(impl->function),
        .backends = served_by(impl, impl->compiled_for & op->compiled_for)};
    if (impl->has_unknown_key) {
        op->has_unknown_backends = true;
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, impl->location,
               "which dispatch key `%s` is cannot be told without compiling the code", impl->key);
    }
    if (impl->source && implementation.function_name)
        functions_find(reader, impl, &implementation);
    else if (impl->python_function.declaration)
        ARENA_PUSH(reader->arena, &implementation.functions, impl->python_function);
    VEC_EACH (function, &implementation.functions) {
        if (op->comment || !implementation.backends)
            break;
        op->comment = function->comment;
        if (impl->source)
            op->comment = op_comment_without_title(op->comment);
    }
    // custom_op has no key for "any device", but fails on fake tensors all the same.
    if (impl->source || impl->kind == REGISTRATION_IMPL)
        op->is_traceable |= is_traceable_key(str_from(impl->key));
    op->backends |= implementation.backends;
    ARENA_PUSH(reader->arena, &op->implementations, implementation);
}

static void read_schema(struct project_reader *reader, struct op *op,
                        const struct registration *def)
{
    if (!def->is_complete) {
        op->unresolved_reason =
            "Part of its schema depends on something that only the compiler knows.";
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, op->location,
               "part of the schema of `%s` depends on a variable, or on a macro that is not known",
               op->name);
        return;
    }
    bool is_bare_name = def->function && !strchr(def->text, '(');
    if (def->kind != REGISTRATION_DEF || is_bare_name)
        return;
    if (!def->is_inferred)
        op->schema_text = def->text;
    struct schema *schema = ARENA_NEW(reader->arena, struct schema);
    const char *error = schema_parse(str_from(def->text), schema, reader->arena);
    if (!error) {
        op->schema = schema;
        return;
    }
    op->unresolved_reason =
        arena_printf(reader->arena, "PyTorch cannot parse this schema: %s.", error);
    REPORT(reader, RULE_BAD_SCHEMA, SEVERITY_ERROR, op->location,
           "the schema of `%s` does not parse: %s", op->name, error);
}

static bool share_a_build(const struct registration *a, const struct registration *b)
{
    bool are_in_no_build = !a->compiled_for && !b->compiled_for;
    if (!(a->compiled_for & b->compiled_for) && !are_in_no_build)
        return false;
    return a->is_certain || b->is_certain || !conditions_exclude(a->condition, b->condition);
}

// For an op with no other implementation. An autograd kernel runs first, and may do all the work.
static void use_autograd_implementations(struct op *op)
{
    VEC_EACH (implementation, &op->implementations) {
        str key = str_from(text_or(implementation->key, ""));
        if (!str_cut_prefix(&key, "Autograd"))
            continue;
        implementation->backends = backend_of_key(key) & op->compiled_for;
        op->backends |= implementation->backends;
    }
}

static bool are_in_one_file(const struct registration *a, const struct registration *b)
{
    return a->location.file == b->location.file;
}

// An extension's builds are unknown, so two files may be alternatives. An impl then belongs to the
// def in its own file, if there is one.
static bool belongs_to(const struct project_reader *reader, const index_list *same_name,
                       const struct registration *impl, const struct registration *def)
{
    if (!share_a_build(def, impl))
        return false;
    if (!reader->manifest->is_extension || !def->source || are_in_one_file(impl, def))
        return true;
    VEC_EACH (id, same_name) {
        const struct registration *other = &reader->registrations.items[*id];
        if (registration_is_def(other) && are_in_one_file(impl, other))
            return false;
    }
    return true;
}

// pybind11 takes a second function of one name for an overload.
static bool is_duplicate(const struct project_reader *reader, const struct registration *def,
                         const struct registration *earlier)
{
    return def->kind != REGISTRATION_BINDING && def->compiled_for & earlier->compiled_for &&
           def->is_certain && earlier->is_certain &&
           (!reader->manifest->is_extension || are_in_one_file(def, earlier));
}

static void attach_implementations(struct project_reader *reader, const struct op_index *index,
                                   struct op *op, const struct registration *def)
{
    const index_list *same_name = with_same_name(index, def);
    if (def->function && !def->assumes_function)
        add_implementation(reader, op, def);
    VEC_EACH (id, same_name) {
        const struct registration *other = &reader->registrations.items[*id];
        if (other->kind == REGISTRATION_FAKE)
            op->is_traceable = true;
        else if (other->kind == REGISTRATION_IMPL && belongs_to(reader, same_name, other, def))
            add_implementation(reader, op, other);
        else if (registration_is_def(other) && other < def && is_duplicate(reader, def, other))
            REPORT(reader, RULE_DUPLICATE_OP, SEVERITY_ERROR, def->location,
                   "`%s` is already defined at %s:%u; defining it twice fails on import", op->name,
                   other->location.file, other->location.line);
    }
    if (def->assumes_function && !op->implementations.count)
        add_implementation(reader, op, def);
    if (!op->backends)
        use_autograd_implementations(op);
}

static struct op make_op(struct project_reader *reader, const struct op_index *index,
                         const struct registration *def)
{
    struct op_name name = registration_name(def);
    struct op op = {.origin = OP_TORCH,
                    .name = arena_copy(reader->arena, name.name),
                    .location = def->location,
                    .condition = def->condition,
                    .compiled_for = def->compiled_for,
                    .is_certain = def->is_certain,
                    .is_in_fragment = def->is_in_fragment,
                    .is_traceable = def->is_traceable,
                    .keywords = def->keywords,
                    .lambda_parameters = def->lambda_parameters,
                    .class_part = def->class_part,
                    .takes_self = def->takes_self,
                    .comment = def->docstring};
    if (!def->source)
        op.origin = OP_PYTHON;
    else if (def->kind == REGISTRATION_EXPORT)
        op.origin = OP_TVM_FFI;
    else if (def->kind == REGISTRATION_BINDING)
        op.origin = OP_PYBIND11;
    if (name.namespace.length)
        op.namespace = arena_copy(reader->arena, name.namespace);
    op.written_namespace = op.namespace;
    if (def->source && !op.comment)
        op.comment = op_comment_above(reader, def);
    read_schema(reader, &op, def);
    attach_implementations(reader, index, &op, def);
    return op;
}

static str without_overload(str name)
{
    return str_next(&name, '.');
}

// The last that applies to any of a namespace's ops holds for it.
enum {
    NAMESPACE_OF_PYTHON,
    NAMESPACE_OWNED,  // by a TORCH_LIBRARY
    NAMESPACE_SHARED, // it has a TORCH_LIBRARY_FRAGMENT
};

void ops_add_namespace(struct project_reader *reader, const struct op *op)
{
    // PyTorch's own have many more ops than a project adds.
    if (STR_IS_ANY(str_from(op->namespace), "aten", "prims", "quantized", "xla"))
        return;
    uint64_t key = hash_key(str_from(op->namespace));
    uint32_t use = NAMESPACE_OF_PYTHON;
    if (op->origin != OP_PYTHON)
        use = op->is_in_fragment ? NAMESPACE_SHARED : NAMESPACE_OWNED;
    uint32_t earlier = map_get_or_put(&reader->namespaces, key, use);
    map_put(&reader->namespaces, key, MAX(earlier, use));
}

bool ops_own_namespace(const struct project_reader *reader, str namespace)
{
    return !namespace.length ||
           map_get(&reader->namespaces, hash_key(namespace)) == NAMESPACE_OWNED;
}

static void index_ops(struct project_reader *reader, const op_list *ops)
{
    VEC_EACH (op, ops) {
        if (op->origin == OP_PYBIND11)
            continue;
        uint64_t key = hash_key(without_overload(str_from(op->name)));
        uint32_t id = map_get_or_put(&reader->op_list_ids, key, reader->op_lists.count);
        if (id == reader->op_lists.count)
            ARENA_PUSH(reader->arena, &reader->op_lists, (op_pointer_list){0});
        ARENA_PUSH(reader->arena, &reader->op_lists.items[id], op);
        if (op->namespace)
            ops_add_namespace(reader, op);
    }
}

const op_pointer_list *ops_named(const struct project_reader *reader, str name)
{
    static const op_pointer_list none;
    uint32_t id = map_get(&reader->op_list_ids, hash_key(without_overload(name)));
    if (id == MAP_ABSENT)
        return &none;
    return &reader->op_lists.items[id];
}

bool ops_have_namespace(const struct project_reader *reader, str namespace)
{
    return map_get(&reader->namespaces, hash_key(namespace)) != MAP_ABSENT;
}

static int compare_locations(const void *a, const void *b, void *context)
{
    const struct project_reader *reader = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    struct file_location left = reader->registrations.items[first].location;
    struct file_location right = reader->registrations.items[second].location;
    int order = strcmp(left.file, right.file);
    if (order)
        return order;
    if (left.line != right.line)
        return COMPARE(left.line, right.line);
    return COMPARE(first, second);
}

// Sorts by location. The sort is stable, so registrations from one macro keep their order.
static void sort_registrations(struct project_reader *reader)
{
    index_list order = {0};
    for (size_t i = 0; i < reader->registrations.count; i++)
        ARENA_PUSH(reader->arena, &order, (uint32_t)i);
    VEC_SORT_WITH(&order, compare_locations, reader);
    const struct registration *found =
        ARENA_COPY(reader->arena, reader->registrations.items, order.count);
    for (size_t i = 0; i < order.count; i++)
        reader->registrations.items[i] = found[order.items[i]];
}

void ops_assemble(struct project_reader *reader)
{
    struct reference *reference = reader->reference;
    sort_registrations(reader);
    struct op_index index = index_registrations(reader);
    VEC_EACH (def, &reader->registrations) {
        if (!registration_is_def(def) || !registration_has_name(def))
            continue;
        struct op op = make_op(reader, &index, def);
        if (op.origin == OP_PYTHON)
            ARENA_PUSH(reader->arena, &reference->python_ops, op);
        else if (op.class_part)
            ARENA_PUSH(reader->arena, &reference->classes, op);
        else
            ARENA_PUSH(reader->arena, &reference->ops, op);
    }
    index_ops(reader, &reference->ops);
    index_ops(reader, &reference->python_ops);
    map_free(&index.ids);
}

const char *op_full_name(const struct op *op, struct arena *arena)
{
    if (!op->namespace)
        return op->name;
    return arena_printf(arena, "%s%s%s", op->namespace,
                        op->origin == OP_PYBIND11 ? "." : "::", op->name);
}

const schema_argument_list *op_parameters(const struct op *op, struct arena *arena)
{
    const schema_argument_list *declared = op->lambda_parameters;
    if (op->implementations.count && op->implementations.items[0].functions.count)
        declared = &op->implementations.items[0].functions.items[0].parameters;
    if (op->takes_self && declared && declared->count) {
        schema_argument_list *passed = ARENA_NEW(arena, schema_argument_list);
        *passed = (schema_argument_list){declared->items + 1, declared->count - 1, 0};
        declared = passed;
    }
    if (!op->keywords.count)
        return declared;
    schema_argument_list *named = ARENA_NEW(arena, schema_argument_list);
    VEC_EACH (keyword, &op->keywords)
        ARENA_PUSH(arena, named, *keyword);
    for (size_t i = 0; declared && declared->count == named->count && i < named->count; i++) {
        named->items[i].type = declared->items[i].type;
        named->items[i].is_optional = declared->items[i].is_optional;
    }
    return named;
}
