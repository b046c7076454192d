// Joins defs and impls into ops, and reports a def without an impl or an impl without a def.
#include "common/base/hash.h"
#include "common/base/suggest.h"
#include "kernel_docs/extract/conditions.h"
#include "kernel_docs/extract/reader.h"

// Registrations by their op's namespace and name.
struct op_index {
    struct map ids;
    VEC(index_list) lists;
};

// A namespace in the text wins over the block's.
static struct op_name name_of(const struct registration *registration)
{
    struct op_name name = schema_name(str_from(registration->text));
    if (!name.namespace.length && registration->namespace)
        name.namespace = str_from(registration->namespace);
    if (str_is(name.namespace, OWN_NAMESPACE))
        name.namespace = STR("");
    return name;
}

static bool has_name(const struct registration *registration)
{
    return registration->is_complete || strchr(registration->text, '(');
}

static uint64_t key_of(const struct registration *registration)
{
    struct op_name name = name_of(registration);
    return (hash_key(name.name) + 3 * hash_key(name.namespace)) >> 1;
}

static const index_list *with_same_name(const struct op_index *index,
                                        const struct registration *registration)
{
    return &index->lists.items[map_get(&index->ids, key_of(registration))];
}

static struct op_index index_registrations(struct project_reader *reader)
{
    struct op_index index = {0};
    for (size_t i = 0; i < reader->registrations.count; i++) {
        const struct registration *registration = &reader->registrations.items[i];
        if (has_name(registration)) {
            uint32_t id = map_get_or_put(&index.ids, key_of(registration), index.lists.count);
            if (id == index.lists.count)
                ARENA_PUSH(reader->arena, &index.lists, (index_list){0});
            ARENA_PUSH(reader->arena, &index.lists.items[id], (uint32_t)i);
            continue;
        }
        bool is_impl = registration->kind == REGISTRATION_IMPL;
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, registration->location,
               "the name of this %s cannot be told without %s the code",
               is_impl ? "implementation's op" : "op",
               registration->source ? "compiling" : "running");
        reader_note_omission(reader);
        if (is_impl)
            reader->has_unknown_impls = true;
        else
            reader->has_unknown_defs = true;
    }
    return index;
}

// Which of `builds` an impl serves. A CPU impl that is in no CPU build serves the builds that have
// it, because any build can run an op on CPU tensors.
static backend_set served_by(const struct registration *impl, backend_set builds)
{
    backend_set of_key = backend_of_key(str_from(impl->key));
    if (of_key == BACKEND(CPU) && !(builds & BACKEND(CPU)))
        return builds;
    return of_key & builds;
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

static void attach_implementations(struct project_reader *reader, const struct op_index *index,
                                   struct op *op, const struct registration *def)
{
    if (def->function)
        add_implementation(reader, op, def);
    VEC_EACH (id, with_same_name(index, def)) {
        const struct registration *other = &reader->registrations.items[*id];
        if (other->kind == REGISTRATION_IMPL && share_a_build(def, other))
            add_implementation(reader, op, other);
        else if (other->kind != REGISTRATION_IMPL && other < def &&
                 def->compiled_for & other->compiled_for && def->is_certain && other->is_certain)
            REPORT(reader, RULE_DUPLICATE_OP, SEVERITY_ERROR, def->location,
                   "`%s` is already defined at %s:%u; defining it twice fails on import", op->name,
                   other->location.file, other->location.line);
    }
    if (!op->backends)
        use_autograd_implementations(op);
    if (!op->implementations.count && op->compiled_for && !reader->has_unknown_impls)
        REPORT(reader, RULE_MISSING_IMPL, def->is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
               op->location, "`%s` is defined, but no build has an implementation of it", op->name);
}

static struct op make_op(struct project_reader *reader, const struct op_index *index,
                         const struct registration *def)
{
    struct op_name name = name_of(def);
    struct op op = {.origin = OP_TORCH,
                    .name = arena_copy(reader->arena, name.name),
                    .location = def->location,
                    .condition = def->condition,
                    .compiled_for = def->compiled_for};
    if (!def->source)
        op.origin = OP_PYTHON;
    else if (def->kind == REGISTRATION_EXPORT)
        op.origin = OP_TVM_FFI;
    if (name.namespace.length)
        op.namespace = arena_copy(reader->arena, name.namespace);
    if (def->source)
        op.comment = op_comment_above(reader, def);
    read_schema(reader, &op, def);
    attach_implementations(reader, index, &op, def);
    return op;
}

// An impl may be for another library's op, such as one of aten.
static bool is_own_namespace(const struct project_reader *reader, str namespace)
{
    VEC_EACH (op, &reader->reference->ops)
        if (op->namespace && str_is(namespace, op->namespace))
            return true;
    return !namespace.length || str_starts(namespace, OWN_NAMESPACE);
}

static void check_impl(struct project_reader *reader, const struct op_index *index,
                       const struct registration *impl)
{
    backend_set defined_for = 0;
    VEC_EACH (id, with_same_name(index, impl))
        if (reader->registrations.items[*id].kind != REGISTRATION_IMPL)
            defined_for |= reader->registrations.items[*id].compiled_for;
    struct op_name name = name_of(impl);
    if (!impl->compiled_for || defined_for & impl->compiled_for || reader->has_unknown_defs ||
        !is_own_namespace(reader, name.namespace))
        return;
    struct suggestion suggestion = {.typed = name.name};
    VEC_EACH (op, &reader->reference->ops)
        if (!op->implementations.count)
            suggestion_offer(&suggestion, op->name);
    REPORT(reader, RULE_MISSING_DEF, impl->is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
           impl->location, "`%.*s` has an implementation, but %s defines it%s", STR_ARG(name.name),
           defined_for ? "no build that has it" : "nothing",
           suggestion_hint(&suggestion, reader->arena));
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
        if (def->kind == REGISTRATION_IMPL || !has_name(def))
            continue;
        struct op op = make_op(reader, &index, def);
        if (op.origin == OP_PYTHON)
            ARENA_PUSH(reader->arena, &reference->python_ops, op);
        else
            ARENA_PUSH(reader->arena, &reference->ops, op);
    }
    VEC_EACH (impl, &reader->registrations)
        if (impl->kind == REGISTRATION_IMPL && has_name(impl))
            check_impl(reader, &index, impl);
    map_free(&index.ids);
}
