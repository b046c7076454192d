// Finds the ops that Python registers with torch.library. If an op's name is a parameter, the
// enclosing function is a wrapper and each call of it registers an op, so the search continues with
// its callers.
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/evaluate.h"

enum {
    MAX_WRAPPERS = 4, // in one chain of calls
    MAX_TRIES = 1000 * 1000,
};

enum call_form {
    FORM_NONE,
    FORM_CUSTOM_OP, // a name, and a function that gives the schema
    FORM_DEFINE,    // a name, and a schema
    FORM_SCHEMA,    // both in one text
    FORM_IMPL,
};

// A call of torch.library, and the calls of the wrappers that lead to it.
struct call_site {
    struct project_reader *reader;
    enum call_form form;
    const struct name_use *calls[MAX_WRAPPERS + 1]; // from the inside out
    size_t count;
    const struct py_call *wrappers;
    const char *namespace, *key; // of the Library
    int name_position; // how many arguments precede the name; -1 for a method of the op itself
    size_t *tries;     // shared by all sites, up to MAX_TRIES
};

static struct py_expression arguments_of(const struct name_use *name_use)
{
    return (struct py_expression){py_inside(name_use->bracket), name_use->statement};
}

static struct py_evaluation evaluation_for(const struct call_site *site)
{
    return (struct py_evaluation){.program = &site->reader->program,
                                  .calls = site->wrappers,
                                  .passes_through = package_is_prefix_function};
}

static const char *text_of(const struct call_site *site, struct py_expression expression)
{
    struct py_evaluation evaluation = evaluation_for(site);
    bool is_complete = py_evaluate(&evaluation, expression);
    const char *text = buffer_finish(&evaluation.text, site->reader->arena);
    return is_complete ? text : NULL;
}

// Finds an argument in the innermost call that has it. If a wrapper forwards **kwargs, the argument
// appears only in the call of that wrapper.
static struct py_expression find_argument(const struct call_site *site, int position,
                                          const char *keyword)
{
    for (size_t i = 0; i < site->count; i++) {
        struct py_evaluation evaluation = evaluation_for(site);
        struct py_expression argument = arguments_of(site->calls[i]);
        // Only the call of torch.library has known positions.
        int actual_position = -1;
        if (i == 0 && position >= 0)
            actual_position = position + site->name_position;
        argument.span = py_find_argument(argument.span, actual_position, str_from(keyword));
        argument = py_follow(&evaluation, argument);
        if (!py_is_empty(argument.span) && !py_is_only(argument.span, "None"))
            return argument;
    }
    return (struct py_expression){0};
}

// Evaluates a string or a list of strings. Returns false if one of them is unknown.
static bool texts_of(const struct call_site *site, struct py_expression list, string_list *texts)
{
    for (struct py_span rest = py_items(list.span); !py_is_empty(rest);) {
        const char *text =
            text_of(site, (struct py_expression){py_next(&rest, ","), list.statement});
        if (!text)
            return false;
        ARENA_PUSH(site->reader->arena, texts, text);
    }
    return true;
}

// The function that the outermost call decorates, or else the first function that is passed to it.
static const struct py_definition *function_of(const struct call_site *site)
{
    const struct name_use *call = site->calls[site->count - 1];
    if (call->statement->decorated)
        return call->statement->decorated;
    // In "custom_op(name)(function)", it is passed to the second call.
    const struct py_token *bracket = call->bracket;
    if (py_is(bracket + bracket->size, "("))
        bracket += bracket->size;
    for (struct py_span rest = py_inside(bracket); !py_is_empty(rest);) {
        struct py_argument argument = py_next_argument(&rest);
        struct py_span name = py_take_dotted(&argument.value);
        const struct py_definition *function =
            py_definition_of(py_resolve(&site->reader->program, call->statement, name));
        if (function && py_is_empty(argument.value) && !function->is_class &&
            !str_contains(argument.keyword, "fake"))
            return function;
    }
    return NULL;
}

static struct function describe(const struct py_definition *definition, struct arena *arena)
{
    return (struct function){.location = {definition->scope.module->path, definition->line},
                             .declaration = api_signature(definition, definition->name, arena),
                             .comment = py_docstring(&definition->scope, arena)};
}

static bool mutated_of(const struct call_site *site, string_list *mutated)
{
    struct py_expression given = find_argument(site, -1, "mutates_args");
    const char *text = py_literal(given.span, site->reader->arena);
    if (!text || strcmp(text, "unknown") != 0)
        return texts_of(site, given, mutated);
    ARENA_PUSH(site->reader->arena, mutated, ALL_ARE_MUTATED);
    return true;
}

static void add_schema(const struct call_site *site, struct registration *def,
                       const struct py_definition *function)
{
    struct py_expression given = find_argument(site, site->form == FORM_DEFINE ? 1 : -1, "schema");
    const char *schema = NULL;
    string_list mutated = {0};
    if (!py_is_empty(given.span)) {
        schema = text_of(site, given);
    } else if (function && mutated_of(site, &mutated)) {
        schema = python_infer_schema(&site->reader->program, function, &mutated);
        def->python_function.parameters =
            python_parameters(function, &mutated, site->reader->arena);
    }
    def->is_inferred = py_is_empty(given.span);
    def->is_complete = schema || def->is_inferred;
    if (schema)
        def->text = arena_printf(site->reader->arena, "%s%s", def->text, schema);
    else if (!def->is_complete) // The "(" shows that the name is complete although the schema is
                                // not.
        def->text = arena_printf(site->reader->arena, "%s(", def->text);
}

static const char *key_of(const struct call_site *site)
{
    static const struct {
        const char *keyword;
        int position;
        bool is_impl_only;
    } parameters[] = {{"device_types", -1, false},
                      {"dispatch_key", -1, false},
                      {"types", 1, true},
                      {"dispatch_key", 2, true}};
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        if (parameters[i].is_impl_only && site->form != FORM_IMPL)
            continue;
        struct py_expression argument =
            find_argument(site, parameters[i].position, parameters[i].keyword);
        string_list keys = {0};
        if (texts_of(site, argument, &keys) && keys.count)
            return prose_list(site->reader->arena, &keys, ", ");
    }
    return text_or(site->key, "");
}

static bool contains_token(struct py_span span, const char *text)
{
    for (const struct py_token *token = span.first; token != span.end; token++)
        if (py_is(token, text))
            return true;
    return false;
}

// Whether evaluation stopped at the second part of "name + schema", where that comes from
// infer_schema.
static bool ends_with_inference(const struct call_site *site,
                                const struct py_evaluation *evaluation)
{
    struct py_span rest = evaluation->failed_at.span;
    struct py_target target =
        py_resolve(&site->reader->program, evaluation->failed_at.statement, py_take_dotted(&rest));
    return site->form == FORM_SCHEMA && evaluation->text.length &&
           (contains_token(evaluation->failed_at.span, "infer_schema") ||
            (target.kind == PY_BOUND && contains_token(target.binding->value, "infer_schema")));
}

static void add_registration(const struct call_site *site, const char *text, bool is_complete,
                             bool is_inferred)
{
    struct project_reader *reader = site->reader;
    const struct name_use *call = site->calls[site->count - 1];
    const struct py_definition *function = function_of(site);
    struct registration registration = {
        .kind = site->form == FORM_IMPL ? REGISTRATION_IMPL : REGISTRATION_DEF,
        .location = {call->statement->scope->module->path, call->name.first->line},
        .namespace = site->namespace,
        .text = text,
        .key = key_of(site),
        .compiled_for = reader->manifest->backends,
        .is_complete = is_complete || is_inferred};
    if (site->form == FORM_CUSTOM_OP || site->form == FORM_IMPL || is_inferred) {
        registration.function = "";
        if (function) {
            registration.function = arena_copy(reader->arena, function->name);
            registration.python_function = describe(function, reader->arena);
        }
    }
    if (is_inferred || (is_complete && (site->form == FORM_CUSTOM_OP || site->form == FORM_DEFINE)))
        add_schema(site, &registration, function);
    ARENA_PUSH(reader->arena, &reader->registrations, registration);
}

static struct py_expression name_argument(const struct call_site *site)
{
    static const char *const keywords[] = {"qualname", "op_name", "op", "schema"};
    struct py_expression arguments = arguments_of(site->calls[0]);
    struct py_span name = py_find_argument(arguments.span, site->name_position, STR("name"));
    for (size_t i = 0; i < COUNT_OF(keywords) && py_is_empty(name); i++)
        name = py_find_argument(arguments.span, -1, str_from(keywords[i]));
    return (struct py_expression){name, arguments.statement};
}

// The registration whose Python function is `function`, or null.
static const struct registration *registration_of(const struct project_reader *reader,
                                                  const struct py_definition *function)
{
    VEC_EACH (def, &reader->registrations)
        if (def->python_function.location.line == function->line &&
            def->python_function.location.file == function->scope.module->path)
            return def;
    return NULL;
}

// Evaluates the op's name. The call gives a string, or the op itself: `ops.name`, or a function
// that custom_op has decorated.
static bool evaluate_name(const struct call_site *site, struct py_evaluation *evaluation)
{
    struct py_expression name = name_argument(site);
    bool is_method = site->name_position < 0;
    struct py_target op = site->calls[0]->target;
    if (!is_method) {
        struct py_span rest = name.span;
        op = py_resolve(evaluation->program, name.statement, py_take_dotted(&rest));
    }
    if (op.kind == PY_EXTERNAL) {
        str member = str_from(text_or(package_generated_member(op.name), ""));
        if (str_cut_prefix(&member, "ops.")) {
            str_cut_suffix(&member, ".default");
            buffer_append(&evaluation->text, member);
            return true;
        }
    }
    const struct py_definition *function = py_definition_of(op);
    if (site->form == FORM_IMPL && function) {
        const struct registration *def = registration_of(site->reader, function);
        if (def) {
            str schema = str_from(def->text);
            buffer_append(&evaluation->text, str_next(&schema, '('));
            return true;
        }
    }
    if (is_method)
        return false;
    return py_evaluate(evaluation, name);
}

static void try_site(const struct call_site *site);

static void try_callers(const struct call_site *site, const struct py_definition *wrapper)
{
    VEC_EACH (name_use, &site->reader->name_uses) {
        (*site->tries)++;
        if (*site->tries > MAX_TRIES || py_definition_of(name_use->target) != wrapper)
            continue;
        struct py_call call = {wrapper, arguments_of(name_use), site->wrappers};
        struct call_site outer = *site;
        outer.calls[outer.count++] = name_use;
        outer.wrappers = &call;
        try_site(&outer);
    }
}

static void try_site(const struct call_site *site)
{
    struct py_evaluation evaluation = evaluation_for(site);
    bool is_complete = evaluate_name(site, &evaluation);
    bool is_inferred =
        !is_complete && !evaluation.needs_call && ends_with_inference(site, &evaluation);
    const char *text = buffer_finish(&evaluation.text, site->reader->arena);
    if (!is_complete && evaluation.needs_call && site->count <= MAX_WRAPPERS)
        try_callers(site, evaluation.needs_call);
    // An impl inside a wrapper is skipped, because the wrapper's def already counts as implemented.
    else if (site->form != FORM_IMPL || site->count == 1)
        add_registration(site, text, is_complete, is_inferred);
}

// Whether a value comes from a call of torch.library.Library, through at most `depth` variables. If
// so, it sets the site's namespace and key.
static bool is_library(struct call_site *site, struct py_target target, int depth)
{
    if (target.kind != PY_BOUND || depth < 0)
        return false;
    const struct py_statement *statement = target.binding->statement;
    for (struct py_span rest = target.binding->value; !py_is_empty(rest);) {
        struct py_span name = py_take_dotted(&rest);
        struct py_target part = py_resolve(&site->reader->program, statement, name);
        if (py_is_external(part, "torch.library.Library") && py_starts(rest, "(")) {
            struct py_span arguments = py_inside(rest.first);
            struct py_span namespace = py_find_argument(arguments, 0, STR("ns"));
            struct py_span key = py_find_argument(arguments, 2, STR("dispatch_key"));
            site->namespace = text_of(site, (struct py_expression){namespace, statement});
            site->key = text_of(site, (struct py_expression){key, statement});
            return true;
        }
        if (is_library(site, part, depth - 1))
            return true;
        if (py_is_empty(name))
            rest.first += rest.first->size;
    }
    return false;
}

// The last part of the name if it is in torch.library, or else "".
static str library_function(const struct name_use *name_use)
{
    if (name_use->target.kind != PY_EXTERNAL)
        return STR("");
    str name = str_from(name_use->target.name);
    if (!str_starts(name, "torch.library.") && !str_starts(name, "torch._library."))
        return STR("");
    return str_drop(name, str_find_last(name, ".") + 1);
}

static enum call_form form_of(struct call_site *site, const struct name_use *name_use)
{
    str name = library_function(name_use);
    if (STR_IS_ANY(name, "custom_op", "triton_op"))
        return FORM_CUSTOM_OP;
    if (STR_IS_ANY(name, "define", "impl", "register_kernel")) {
        // These may take a Library as their first argument.
        struct py_span arguments = py_inside(name_use->bracket);
        struct py_target first =
            py_resolve(&site->reader->program, name_use->statement, py_take_dotted(&arguments));
        if (is_library(site, first, 0))
            site->name_position = 1;
        if (!str_is(name, "define"))
            return FORM_IMPL;
        return site->name_position ? FORM_SCHEMA : FORM_DEFINE;
    }
    if (name_use->name.end - name_use->name.first != 3 || name_use->target.kind != PY_BOUND)
        return FORM_NONE;
    if (py_is(name_use->bracket - 1, "register_kernel") && py_definition_of(name_use->target)) {
        site->name_position = -1;
        return FORM_IMPL;
    }
    if (!is_library(site, name_use->target, 2))
        return FORM_NONE;
    if (py_is(name_use->bracket - 1, "define"))
        return FORM_SCHEMA;
    if (py_is(name_use->bracket - 1, "impl"))
        return FORM_IMPL;
    return FORM_NONE;
}

// Whether a function that registers ops is used as a value, as in functools.partial, rather than
// called or aliased.
static bool is_used_as_value(const struct name_use *name_use, struct arena *arena)
{
    const struct py_token *first = name_use->name.first;
    const struct py_token *start = name_use->statement->span.first;
    if (py_is_external(name_use->target, "torch.library") && first - start >= 2 &&
        py_is(first - 2, "getattr") && py_is(first - 1, "(")) {
        const char *name = py_literal(py_find_argument(py_inside(first - 1), 1, STR("")), arena);
        return name && STR_IS_ANY(str_from(name), "custom_op", "triton_op", "define");
    }
    bool is_alias = first != start && py_is(first - 1, "=") &&
                    name_use->name.end == name_use->statement->span.end;
    return !is_alias && STR_IS_ANY(library_function(name_use), "custom_op", "triton_op", "define");
}

// Adds either the defs or the impls.
static void add_calls(struct project_reader *reader, bool wants_impls, size_t *tries)
{
    VEC_EACH (name_use, &reader->name_uses) {
        if (name_use->bracket) {
            struct call_site site = {.reader = reader, .calls = {name_use}, .count = 1};
            site.tries = tries;
            site.form = form_of(&site, name_use);
            bool is_impl = site.form == FORM_IMPL;
            if (site.form != FORM_NONE && is_impl == wants_impls)
                try_site(&site);
        } else if (!wants_impls && is_used_as_value(name_use, reader->arena)) {
            struct file_location location = {name_use->statement->scope->module->path,
                                             name_use->name.first->line};
            reader_report_unresolved(
                reader, location, "a function of `torch.library` is handed on rather than called");
        }
    }
}

void python_ops_find(struct project_reader *reader)
{
    size_t tries = 0;
    // Defs come first, because an impl may refer to its op by the def's function.
    add_calls(reader, false, &tries);
    add_calls(reader, true, &tries);
}
