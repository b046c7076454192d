// Joins defs and impls into ops, and reports those that lack the other.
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
    return registration->is_whole || strchr(registration->text, '(');
}

static uint64_t key_of(const struct registration *registration)
{
    struct op_name name = name_of(registration);
    return (hash_key(name.name) + 3 * hash_key(name.namespace)) >> 1;
}

static const index_list *namesakes(const struct op_index *index,
                                   const struct registration *registration)
{
    return &index->lists.items[map_get(&index->ids, key_of(registration))];
}

static struct op_index index_registrations(struct reader *reader)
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
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, registration->place,
               "the name of this %s cannot be told without %s the code",
               is_impl ? "implementation's op" : "op",
               registration->source ? "compiling" : "running");
        reader_note_gap(reader);
        *(is_impl ? &reader->may_lack_impls : &reader->may_lack_defs) = true;
    }
    return index;
}

// A build for a GPU can run an op on the CPU's tensors, but that is all that crosses over.
static backend_set served_by(const struct registration *impl, backend_set builds)
{
    backend_set of_key = backend_of_key(str_from(impl->key));
    return of_key & builds || of_key != BACKEND(CPU) ? of_key & builds : builds;
}

static void add_implementation(struct reader *reader, struct op *op,
                               const struct registration *impl)
{
    struct implementation implementation = {
        .place = impl->place,
        .key = *impl->key ? impl->key : NULL,
        .condition = impl->condition,
        .is_certain = impl->is_certain,
        .function_name = impl->function && *impl->function ? impl->function : NULL,
        .backends = served_by(impl, impl->compiled_for & op->compiled_for)};
    if (impl->has_unknown_key) {
        op->has_unknown_backends = true;
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, impl->place,
               "which dispatch key `%s` is cannot be told without compiling the code", impl->key);
    }
    if (impl->source && implementation.function_name)
        functions_find(reader, impl, &implementation);
    else if (impl->python_function.declaration)
        ARENA_PUSH(reader->arena, &implementation.functions, impl->python_function);
    VEC_EACH (function, &implementation.functions)
        if (!op->comment && implementation.backends)
            op->comment =
                impl->source ? op_comment_without_title(function->comment) : function->comment;
    op->backends |= implementation.backends;
    ARENA_PUSH(reader->arena, &op->implementations, implementation);
}

static void read_schema(struct reader *reader, struct op *op, const struct registration *def)
{
    if (!def->is_whole) {
        op->doubt = "Part of its schema depends on something that only the compiler knows.";
        REPORT(reader, RULE_UNRESOLVED, SEVERITY_WARNING, op->place,
               "part of the schema of `%s` depends on a variable, or on a macro that is not known",
               op->name);
    } else if (def->kind == REGISTRATION_DEF && (strchr(def->text, '(') || !def->function)) {
        struct schema *schema = ARENA_NEW(reader->arena, struct schema);
        const char *fault = schema_parse(str_from(def->text), schema, reader->arena);
        op->schema_text = def->is_inferred ? NULL : def->text;
        op->schema = fault ? NULL : schema;
        op->doubt =
            fault ? arena_printf(reader->arena, "PyTorch cannot parse this schema: %s.", fault)
                  : NULL;
        if (fault)
            REPORT(reader, RULE_BAD_SCHEMA, SEVERITY_ERROR, op->place,
                   "the schema of `%s` does not parse: %s", op->name, fault);
    }
}

static bool share_a_build(const struct registration *a, const struct registration *b)
{
    return (a->compiled_for & b->compiled_for || !(a->compiled_for | b->compiled_for)) &&
           (a->is_certain || b->is_certain || !conditions_exclude(a->condition, b->condition));
}

static void join_namesakes(struct reader *reader, const struct op_index *index, struct op *op,
                           const struct registration *def)
{
    if (def->function)
        add_implementation(reader, op, def);
    VEC_EACH (id, namesakes(index, def)) {
        const struct registration *other = &reader->registrations.items[*id];
        if (other->kind == REGISTRATION_IMPL && share_a_build(def, other))
            add_implementation(reader, op, other);
        else if (other->kind != REGISTRATION_IMPL && other < def &&
                 def->compiled_for & other->compiled_for && def->is_certain && other->is_certain)
            REPORT(reader, RULE_DUPLICATE_OP, SEVERITY_ERROR, def->place,
                   "`%s` is defined already at %s:%u, and a second definition fails on import",
                   op->name, other->place.file, other->place.line);
    }
    // A function for autograd is called first, and may do all the work.
    bool has_no_other = !op->backends;
    VEC_EACH (implementation, &op->implementations) {
        str key = str_from(implementation->key ? implementation->key : "");
        if (has_no_other && str_cut_prefix(&key, "Autograd"))
            op->backends |= implementation->backends = backend_of_key(key) & op->compiled_for;
    }
    if (!op->implementations.count && op->compiled_for && !reader->may_lack_impls)
        REPORT(reader, RULE_MISSING_IMPL, def->is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
               op->place, "`%s` is defined, but no build has an implementation of it", op->name);
}

static struct op make_op(struct reader *reader, const struct op_index *index,
                         const struct registration *def)
{
    struct op_name name = name_of(def);
    struct op op = {.origin = !def->source                       ? OP_PYTHON
                              : def->kind == REGISTRATION_EXPORT ? OP_TVM_FFI
                                                                 : OP_TORCH,
                    .name = arena_copy(reader->arena, name.name),
                    .namespace =
                        name.namespace.length ? arena_copy(reader->arena, name.namespace) : NULL,
                    .place = def->place,
                    .condition = def->condition,
                    .compiled_for = def->compiled_for,
                    .comment = def->source ? op_comment_above(reader, def) : NULL};
    read_schema(reader, &op, def);
    join_namesakes(reader, index, &op, def);
    return op;
}

// An impl may be for another library's op, such as one of aten.
static bool is_own_namespace(const struct reader *reader, str namespace)
{
    VEC_EACH (op, &reader->reference->ops)
        if (op->namespace && str_is(namespace, op->namespace))
            return true;
    return !namespace.length || str_starts(namespace, OWN_NAMESPACE);
}

static void check_impl(struct reader *reader, const struct op_index *index,
                       const struct registration *impl)
{
    backend_set defined_for = 0;
    VEC_EACH (id, namesakes(index, impl))
        if (reader->registrations.items[*id].kind != REGISTRATION_IMPL)
            defined_for |= reader->registrations.items[*id].compiled_for;
    struct op_name name = name_of(impl);
    if (!impl->compiled_for || defined_for & impl->compiled_for || reader->may_lack_defs ||
        !is_own_namespace(reader, name.namespace))
        return;
    struct suggestion suggestion = {.typed = name.name};
    VEC_EACH (op, &reader->reference->ops)
        if (!op->implementations.count)
            suggestion_offer(&suggestion, op->name);
    REPORT(reader, RULE_MISSING_DEF, impl->is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
           impl->place, "`%.*s` has an implementation, but %s defines it%s", STR_ARG(name.name),
           defined_for ? "no build that has it" : "nothing",
           suggestion_hint(&suggestion, reader->arena));
}

static int compare_places(const void *a, const void *b, void *context)
{
    const struct reader *reader = context;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    struct place left = reader->registrations.items[first].place,
                 right = reader->registrations.items[second].place;
    int order = strcmp(left.file, right.file);
    return order                     ? order
           : left.line != right.line ? COMPARE(left.line, right.line)
                                     : COMPARE(first, second);
}

// Passes find them backend by backend. Those that one macro makes keep their order.
static void sort_registrations(struct reader *reader)
{
    index_list order = {0};
    for (size_t i = 0; i < reader->registrations.count; i++)
        ARENA_PUSH(reader->arena, &order, (uint32_t)i);
    VEC_SORT_WITH(&order, compare_places, reader);
    const struct registration *found =
        ARENA_COPY(reader->arena, reader->registrations.items, order.count);
    for (size_t i = 0; i < order.count; i++)
        reader->registrations.items[i] = found[order.items[i]];
}

void ops_assemble(struct reader *reader)
{
    struct reference *reference = reader->reference;
    sort_registrations(reader);
    struct op_index index = index_registrations(reader);
    VEC_EACH (def, &reader->registrations)
        if (def->kind != REGISTRATION_IMPL && has_name(def))
            ARENA_PUSH(reader->arena, def->source ? &reference->ops : &reference->python_ops,
                       make_op(reader, &index, def));
    VEC_EACH (impl, &reader->registrations)
        if (impl->kind == REGISTRATION_IMPL && has_name(impl))
            check_impl(reader, &index, impl);
    map_free(&index.ids);
}
