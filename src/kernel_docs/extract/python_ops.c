// The ops that Python registers with torch.library. Where an op's name is a parameter, the function
// is a wrapper, and each call of it registers one: the search goes on outwards from there.
#include "kernel_docs/extract/reader.h"
#include "kernel_docs/python/evaluate.h"

enum {
    MAX_WRAPPERS = 4, // around one another
    MAX_TRIES = 1000 * 1000,
};

enum form {
    FORM_NONE,
    FORM_CUSTOM_OP, // a name, and a function that gives the schema
    FORM_DEFINE,    // a name, and a schema
    FORM_SCHEMA,    // both in one text
    FORM_IMPL,
};

// A call of torch.library, and the calls of the wrappers that lead to it.
struct site {
    struct reader *reader;
    enum form form;
    const struct mention *calls[MAX_WRAPPERS + 1]; // from the inside out
    size_t count;
    const struct py_call *wrappers;
    const char *namespace, *key; // of the Library
    int skipped;                 // arguments before the name; -1 if the op's own method is called
    size_t *tries;
};

static struct py_expression arguments_of(const struct mention *mention)
{
    return (struct py_expression){py_inside(mention->bracket), mention->statement};
}

static struct py_evaluation evaluation_for(const struct site *site)
{
    return (struct py_evaluation){.program = &site->reader->program,
                                  .calls = site->wrappers,
                                  .passes_through = package_is_prefixer};
}

static const char *text_of(const struct site *site, struct py_expression expression)
{
    struct py_evaluation evaluation = evaluation_for(site);
    bool is_whole = py_evaluate(&evaluation, expression);
    const char *text = buffer_finish(&evaluation.text, site->reader->arena);
    return is_whole ? text : NULL;
}

// From the innermost call that has it. A wrapper that passes its keywords on in a dict has it only
// in its own call.
static struct py_expression find_argument(const struct site *site, int position,
                                          const char *keyword)
{
    for (size_t i = 0; i < site->count; i++) {
        struct py_evaluation evaluation = evaluation_for(site);
        struct py_expression argument = arguments_of(site->calls[i]);
        argument.span = py_find_argument(
            argument.span, i || position < 0 ? -1 : position + site->skipped, str_from(keyword));
        argument = py_follow(&evaluation, argument);
        if (!py_is_empty(argument.span) && !py_is_only(argument.span, "None"))
            return argument;
    }
    return (struct py_expression){0};
}

// One text or several. False if one cannot be told.
static bool texts_of(const struct site *site, struct py_expression list, string_list *texts)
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

// What the outermost call decorates, or else the first function that it is given.
static const struct py_definition *function_of(const struct site *site)
{
    const struct mention *call = site->calls[site->count - 1];
    const struct py_token *after = call->bracket + call->bracket->size;
    if (call->statement->decorated)
        return call->statement->decorated;
    for (struct py_span rest = py_inside(py_is(after, "(") ? after : call->bracket);
         !py_is_empty(rest);) {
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
    return (struct function){.place = {definition->scope.module->path, definition->line},
                             .declaration = api_signature(definition, definition->name, arena),
                             .comment = py_docstring(&definition->scope, arena)};
}

static bool mutated_of(const struct site *site, string_list *mutated)
{
    struct py_expression given = find_argument(site, -1, "mutates_args");
    const char *word = py_literal(given.span, site->reader->arena);
    if (!word || strcmp(word, "unknown") != 0)
        return texts_of(site, given, mutated);
    ARENA_PUSH(site->reader->arena, mutated, ALL_ARE_MUTATED);
    return true;
}

static void add_schema(const struct site *site, struct registration *def,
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
    def->is_whole = schema || def->is_inferred;
    def->text = arena_printf(site->reader->arena, "%s%s", def->text,
                             schema          ? schema
                             : def->is_whole ? ""
                                             : "(");
}

static const char *key_of(const struct site *site)
{
    static const struct {
        int position;
        const char *keyword;
    } places[] = {{-1, "device_types"}, {-1, "dispatch_key"}, {1, "types"}, {2, "dispatch_key"}};
    for (size_t i = 0; i < (site->form == FORM_IMPL ? COUNT_OF(places) : 2); i++) {
        string_list keys = {0};
        if (texts_of(site, find_argument(site, places[i].position, places[i].keyword), &keys) &&
            keys.count)
            return prose_list(site->reader->arena, &keys, ", ");
    }
    return site->key ? site->key : "";
}

static bool mentions_word(struct py_span span, const char *word)
{
    for (const struct py_token *token = span.first; token != span.end; token++)
        if (py_is(token, word))
            return true;
    return false;
}

// "name + schema", where PyTorch inferred the schema.
static bool ends_with_inference(const struct site *site, const struct py_evaluation *evaluation)
{
    struct py_span rest = evaluation->stuck_at.span;
    struct py_target target =
        py_resolve(&site->reader->program, evaluation->stuck_at.statement, py_take_dotted(&rest));
    return site->form == FORM_SCHEMA && evaluation->text.length &&
           (mentions_word(evaluation->stuck_at.span, "infer_schema") ||
            (target.kind == PY_BOUND && mentions_word(target.binding->value, "infer_schema")));
}

static void add_registration(const struct site *site, const char *text, bool is_whole,
                             bool is_inferred)
{
    struct reader *reader = site->reader;
    const struct mention *call = site->calls[site->count - 1];
    const struct py_definition *function = function_of(site);
    struct registration registration = {
        .kind = site->form == FORM_IMPL ? REGISTRATION_IMPL : REGISTRATION_DEF,
        .place = {call->statement->scope->module->path, call->name.first->line},
        .namespace = site->namespace,
        .text = text,
        .key = key_of(site),
        .compiled_for = reader->manifest->backends,
        .is_whole = is_whole || is_inferred};
    if (site->form == FORM_CUSTOM_OP || site->form == FORM_IMPL || is_inferred) {
        registration.function = function ? arena_copy(reader->arena, function->name) : "";
        registration.python_function =
            function ? describe(function, reader->arena) : (struct function){0};
    }
    if (is_inferred || (is_whole && (site->form == FORM_CUSTOM_OP || site->form == FORM_DEFINE)))
        add_schema(site, &registration, function);
    ARENA_PUSH(reader->arena, &reader->registrations, registration);
}

// An op is named by a text, or is given itself: `ops.name`, or the function that custom_op made
// one.
static bool evaluate_name(const struct site *site, struct py_evaluation *evaluation)
{
    static const char *const keywords[] = {"name", "qualname", "op_name", "op", "schema"};
    const struct mention *call = site->calls[0];
    struct py_expression name = arguments_of(call);
    name.span = py_find_argument(py_inside(call->bracket), site->skipped, STR("name"));
    for (size_t i = 0; i < COUNT_OF(keywords) && py_is_empty(name.span); i++)
        name.span = py_find_argument(py_inside(call->bracket), -1, str_from(keywords[i]));
    struct py_span rest = name.span;
    struct py_target op =
        site->skipped < 0 ? call->target
                          : py_resolve(evaluation->program, name.statement, py_take_dotted(&rest));
    const char *member = op.kind == PY_OUTSIDE ? package_generated_member(op.name) : NULL;
    str text = str_from(member ? member : "");
    if (str_cut_prefix(&text, "ops.")) {
        str_cut_suffix(&text, ".default");
        buffer_append(&evaluation->text, text);
        return true;
    }
    const struct py_definition *function = site->form == FORM_IMPL ? py_definition_of(op) : NULL;
    VEC_EACH (def, &site->reader->registrations) {
        if (function && def->python_function.place.line == function->line &&
            def->python_function.place.file == function->scope.module->path) {
            buffer_append(&evaluation->text,
                          str_take(str_from(def->text), str_find(str_from(def->text), "(")));
            return true;
        }
    }
    return site->skipped >= 0 && py_evaluate(evaluation, name);
}

static void try_site(const struct site *site);

static void try_callers(const struct site *site, const struct py_definition *wrapper)
{
    VEC_EACH (mention, &site->reader->mentions) {
        if (++*site->tries > MAX_TRIES || py_definition_of(mention->target) != wrapper)
            continue;
        struct py_call call = {wrapper, arguments_of(mention), site->wrappers};
        struct site outer = *site;
        outer.calls[outer.count++] = mention;
        outer.wrappers = &call;
        try_site(&outer);
    }
}

static void try_site(const struct site *site)
{
    struct py_evaluation evaluation = evaluation_for(site);
    bool is_whole = evaluate_name(site, &evaluation);
    bool is_inferred =
        !is_whole && !evaluation.needs_call && ends_with_inference(site, &evaluation);
    const char *text = buffer_finish(&evaluation.text, site->reader->arena);
    if (!is_whole && evaluation.needs_call && site->count <= MAX_WRAPPERS)
        try_callers(site, evaluation.needs_call);
    // A wrapper that defines an op has been seen to implement it too.
    else if (site->form != FORM_IMPL || site->count == 1)
        add_registration(site, text, is_whole, is_inferred);
}

// Whether a value comes of a call of torch.library.Library, through at most `depth` variables.
static bool is_library(struct site *site, struct py_target target, int depth)
{
    if (target.kind != PY_BOUND || depth < 0)
        return false;
    const struct py_statement *statement = target.binding->statement;
    for (struct py_span rest = target.binding->value; !py_is_empty(rest);) {
        struct py_span name = py_take_dotted(&rest);
        struct py_target part = py_resolve(&site->reader->program, statement, name);
        if (py_is_outside(part, "torch.library.Library") && py_starts(rest, "(")) {
            site->namespace = text_of(
                site, (struct py_expression){py_find_argument(py_inside(rest.first), 0, STR("ns")),
                                             statement});
            site->key =
                text_of(site, (struct py_expression){
                                  py_find_argument(py_inside(rest.first), 2, STR("dispatch_key")),
                                  statement});
            return true;
        }
        if (is_library(site, part, depth - 1))
            return true;
        rest.first += py_is_empty(name) ? rest.first->size : 0;
    }
    return false;
}

// The name of a function of torch.library, or nothing.
static str library_function(const struct mention *mention)
{
    str name = str_from(mention->target.kind == PY_OUTSIDE ? mention->target.name : "");
    if (!str_starts(name, "torch.library.") && !str_starts(name, "torch._library."))
        return STR("");
    return str_drop(name, str_find_last(name, ".") + 1);
}

static enum form form_of(struct site *site, const struct mention *mention)
{
    str name = library_function(mention);
    if (STR_IS_ANY(name, "custom_op", "triton_op"))
        return FORM_CUSTOM_OP;
    if (STR_IS_ANY(name, "define", "impl", "register_kernel")) {
        struct py_span first = py_inside(mention->bracket);
        site->skipped = is_library(
            site, py_resolve(&site->reader->program, mention->statement, py_take_dotted(&first)),
            0);
        return !str_is(name, "define") ? FORM_IMPL : site->skipped ? FORM_SCHEMA : FORM_DEFINE;
    }
    if (mention->name.end - mention->name.first != 3 || mention->target.kind != PY_BOUND)
        return FORM_NONE;
    if (py_is(mention->bracket - 1, "register_kernel") && py_definition_of(mention->target)) {
        site->skipped = -1;
        return FORM_IMPL;
    }
    if (!is_library(site, mention->target, 2))
        return FORM_NONE;
    return py_is(mention->bracket - 1, "define") ? FORM_SCHEMA
           : py_is(mention->bracket - 1, "impl") ? FORM_IMPL
                                                 : FORM_NONE;
}

// Whether a function that registers ops is handed on, as to functools.partial, rather than called
// or given another name.
static bool is_handed_on(const struct mention *mention, struct arena *arena)
{
    const struct py_token *first = mention->name.first, *start = mention->statement->span.first;
    if (py_is_outside(mention->target, "torch.library") && first - start >= 2 &&
        py_is(first - 2, "getattr") && py_is(first - 1, "(")) {
        const char *name = py_literal(py_find_argument(py_inside(first - 1), 1, STR("")), arena);
        return name && STR_IS_ANY(str_from(name), "custom_op", "triton_op", "define");
    }
    bool is_alias = first != start && py_is(first - 1, "=") &&
                    mention->name.end == mention->statement->span.end;
    return !is_alias && STR_IS_ANY(library_function(mention), "custom_op", "triton_op", "define");
}

void python_ops_find(struct reader *reader)
{
    size_t tries = 0;
    // Implementations may refer to the functions of the definitions.
    for (int pass = 0; pass < 2; pass++) {
        VEC_EACH (mention, &reader->mentions) {
            struct site site = {.reader = reader, .calls = {mention}, .count = 1, .tries = &tries};
            site.form = mention->bracket ? form_of(&site, mention) : FORM_NONE;
            if (site.form != FORM_NONE && (site.form == FORM_IMPL) == pass)
                try_site(&site);
            else if (!pass && !mention->bracket && is_handed_on(mention, reader->arena))
                reader_lose_track(reader,
                                  (struct place){mention->statement->scope->module->path,
                                                 mention->name.first->line},
                                  "a function of `torch.library` is handed on rather than called");
        }
    }
}
