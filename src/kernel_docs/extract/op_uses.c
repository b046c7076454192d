// Holds Python's uses of the compiled ops against their definitions.
#include "common/base/quantity.h"
#include "common/base/suggest.h"
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/evaluate.h"

struct use {
    const struct mention *mention;
    str name, overload; // "default" is the one that has no name; nothing is any
    bool is_call;
};

enum guard {
    GUARD_NONE,
    GUARD_POSSIBLE,
    GUARD_SURE,
};

static bool is_meant(const struct op *op, const struct use *use)
{
    str overload = str_from(op->name), name = str_next(&overload, '.');
    return !op->namespace && op->compiled_for && str_equal(name, use->name) &&
           (!use->overload.length ||
            str_equal(overload.length ? overload : STR("default"), use->overload));
}

static const struct schema_argument *find_named(const struct schema *schema, str name)
{
    VEC_EACH (argument, &schema->arguments)
        if (str_is(name, argument->name))
            return argument;
    return NULL;
}

// Why PyTorch would refuse the call, or null.
static const char *misfit(const struct schema *schema, struct py_span given, struct arena *arena)
{
    size_t positional = 0, most = 0;
    bool has_star = false;
    VEC_EACH (argument, &schema->arguments)
        most += !argument->is_keyword_only;
    for (struct py_span rest = given; !py_is_empty(rest);) {
        struct py_argument argument = py_next_argument(&rest);
        const struct schema_argument *named = find_named(schema, argument.keyword);
        has_star |= argument.is_starred || py_has(argument.value, "for");
        positional += !argument.is_starred && !argument.keyword.length;
        if (argument.keyword.length && !named)
            return arena_printf(arena, "has no argument `%.*s`", STR_ARG(argument.keyword));
        if (named && (size_t)(named - schema->arguments.items) < MIN(positional, most))
            return arena_printf(arena, "gets `%s` both by position and by name", named->name);
    }
    if (positional > most && !schema->takes_more)
        return arena_printf(arena, "takes at most %s by position, and this call gives %zu",
                            quantity_of(arena, (int64_t)most, "argument"), positional);
    size_t needed = 0, missing = 0;
    for (size_t i = 0; i < schema->arguments.count && !has_star; i++) {
        const struct schema_argument *argument = &schema->arguments.items[i];
        needed += !argument->value;
        missing += !argument->value && i >= MIN(positional, most) &&
                   py_is_empty(py_find_argument(given, -1, str_from(argument->name)));
    }
    return missing ? arena_printf(arena, "needs %s, and this call gives %zu of them",
                                  quantity_of(arena, (int64_t)needed, "argument"), needed - missing)
                   : NULL;
}

static enum guard guard_at(const struct py_token *token, const struct use *use, struct arena *arena)
{
    if (!STR_IS_ANY(py_text(token), "hasattr", "getattr", "dir") || !py_is(token + 1, "("))
        return GUARD_NONE;
    struct py_span arguments = py_inside(token + 1), object = py_next(&arguments, ",");
    const char *asked = py_literal(py_next(&arguments, ","), arena);
    if (asked)
        return str_is(use->name, asked) ? GUARD_SURE : GUARD_NONE;
    return !py_is(token, "getattr") && !py_is_empty(object) &&
                   str_equal(py_text(object.first), py_text(use->mention->name.first))
               ? GUARD_POSSIBLE
               : GUARD_NONE;
}

// Whether the file asks if the op exists.
static enum guard guard_of(const struct use *use, struct arena *arena)
{
    enum guard best = use->mention->statement->is_in_try ? GUARD_POSSIBLE : GUARD_NONE;
    VEC_EACH (statement, &use->mention->statement->scope->module->statements) {
        for (const struct py_token *token = (*statement)->span.first;
             token != (*statement)->span.end; token++) {
            enum guard guard = guard_at(token, use, arena);
            best = MAX(best, guard);
        }
    }
    return best;
}

static void report_undefined(struct reader *reader, const struct use *use, struct place place)
{
    enum guard guard = reader->may_lack_defs ? GUARD_SURE : guard_of(use, reader->arena);
    if (guard == GUARD_SURE)
        return;
    struct suggestion suggestion = {.typed = use->name};
    VEC_EACH (op, &reader->reference->ops)
        if (!str_is(use->name, op->name))
            suggestion_offer(&suggestion, op->name);
    REPORT(reader, RULE_UNDEFINED_OP, guard == GUARD_POSSIBLE ? SEVERITY_WARNING : SEVERITY_ERROR,
           place, "no build defines the op `%.*s%s%.*s`%s", STR_ARG(use->name),
           use->overload.length ? "." : "", STR_ARG(use->overload),
           suggestion_hint(&suggestion, reader->arena));
}

// A call is wrong only if it fits none of the name's schemas.
static void check_use(struct reader *reader, const struct use *use)
{
    const op_list *lists[] = {&reader->reference->ops, &reader->reference->python_ops};
    struct place place = {use->mention->statement->scope->module->path,
                          use->mention->name.first->line};
    const struct op *refusing = NULL;
    const char *cause = NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        VEC_EACH (op, lists[i]) {
            if (!is_meant(op, use))
                continue;
            const char *own =
                use->is_call && op->schema
                    ? misfit(op->schema, py_inside(use->mention->bracket), reader->arena)
                    : NULL;
            if (!own)
                return;
            cause = refusing ? cause : own;
            refusing = refusing ? refusing : op;
        }
    }
    if (refusing)
        REPORT(reader, RULE_CALL_ARITY,
               use->mention->statement->is_in_try ? SEVERITY_WARNING : SEVERITY_ERROR, place,
               "`%s` %s; its schema is at %s:%u", refusing->name, cause, refusing->place.file,
               refusing->place.line);
    else
        report_undefined(reader, use, place);
}

// A comprehension or a lambda has names of its own, which the scopes do not know.
static bool may_be_shadowed(const struct mention *mention)
{
    bool is_binding = false;
    for (const struct py_token *token = mention->statement->span.first;
         token != mention->statement->span.end; token++) {
        is_binding = py_is(token, "for") || py_is(token, "lambda") ||
                     (is_binding && !py_is(token, "in") && !py_is(token, ":"));
        if (is_binding && str_equal(py_text(token), py_text(mention->name.first)))
            return true;
    }
    return false;
}

// register_fake and its like name an op in a string.
static void check_named_in_text(struct reader *reader, const struct mention *mention)
{
    struct py_evaluation evaluation = {.program = &reader->program,
                                       .passes_through = package_is_prefixer};
    struct py_span rest = py_inside(mention->bracket);
    if (py_evaluate(&evaluation,
                    (struct py_expression){py_next_argument(&rest).value, mention->statement}) &&
        evaluation.passed_through) {
        str overload = buffer_str(&evaluation.text), name = str_next(&overload, '.');
        check_use(reader, &(struct use){mention, name, overload, false});
    }
    buffer_free(&evaluation.text);
}

void op_uses_check(struct reader *reader)
{
    VEC_EACH (mention, &reader->mentions) {
        if (mention->target.kind != PY_OUTSIDE || mention->target.is_one_of_several)
            continue;
        if (mention->bracket &&
            STR_IS_ANY(str_from(mention->target.name), "torch.library.register_fake",
                       "torch.library.impl_abstract", "torch.library.register_autograd",
                       "torch.library.register_vmap"))
            check_named_in_text(reader, mention);
        const char *member = package_generated_member(mention->target.name);
        str rest = str_from(member ? member : "");
        if (!str_cut_prefix(&rest, "ops.") || str_starts(rest, "__") || str_is(rest, "name") ||
            may_be_shadowed(mention))
            continue;
        str name = str_next(&rest, '.'), overload = str_next(&rest, '.');
        bool is_attribute = str_starts(overload, "_") || STR_IS_ANY(overload, "overloads", "op");
        check_use(reader, &(struct use){mention, name, is_attribute ? STR("") : overload,
                                        mention->bracket && !is_attribute && !rest.length});
    }
}
