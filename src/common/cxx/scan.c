// Without headers and macros a declaration cannot be parsed, only recognized by its shape: a
// function's name is the identifier before its last pair of parentheses that is not an attribute.
// Bodies are skipped by counting braces. Each branch of an #if starts from the same state as the
// first, because the branches often each open the same brace.
#include "common/cxx/scan.h"

// The declaration that is being read.
struct declaration {
    struct cxx_function function;
    struct cxx_token last;
    struct cxx_token identifier; // the last identifier outside any brackets
    str qualifier;               // what precedes `identifier`, such as "a::b::"
    int brackets, angles;        // nesting depths
    bool in_parameters, is_namespace;
    bool is_past_name; // a "=", ":" or "->" has been read, so no later identifier is the name
    bool is_bare_call; // nothing precedes the name, so this is a macro call
};

struct scan_state {
    struct declaration declaration;
    const struct namespace_scope *scope;
    size_t body_depth;
};

struct namespace_scope {
    const char *name;
    const struct namespace_scope *outer;
};

struct open_group {
    struct cxx_group group;
    struct scan_state at_start;
    uint32_t line;
};

struct scanner {
    const struct cxx_scan_options *options;
    struct arena *arena;
    struct cxx_scan scan;
    struct cxx_lexer lexer;
    struct scan_state state;
    struct cxx_truth reached;
    VEC(struct open_group) groups;
    cxx_token_list directive;
    int configuration;
};

static struct cxx_value lookup(void *context, str name, bool is_defined_test)
{
    const struct scanner *scanner = context;
    (void)is_defined_test;
    return scanner->options->lookup(scanner->configuration, name);
}

static struct cxx_truth evaluate(struct scanner *scanner)
{
    struct cxx_span expression = cxx_span_of(&scanner->directive);
    bool is_guard = cxx_is_guard(expression, scanner->lexer);
    struct cxx_truth truth = {0};
    for (uint32_t left = scanner->options->configurations; left; left &= left - 1) {
        scanner->configuration = __builtin_ctz(left);
        struct cxx_value value =
            cxx_evaluate(expression, (struct cxx_macro_lookup){lookup, scanner});
        if (is_guard && !value.is_known)
            value = (struct cxx_value){true, 1};
        struct cxx_truth one = cxx_truth_of(value, 1U << scanner->configuration);
        truth.possible |= one.possible;
        truth.certain |= one.certain;
    }
    return truth;
}

static void set_error(struct scanner *scanner, const char *error, uint32_t line)
{
    if (error && !scanner->scan.error) {
        scanner->scan.error = error;
        scanner->scan.error_line = line;
    }
}

static void read_conditional(struct scanner *scanner, enum cxx_conditional kind, uint32_t line)
{
    if (kind == CXX_IF)
        VEC_PUSH(&scanner->groups,
                 (struct open_group){{.untaken = scanner->reached}, scanner->state, line});
    if (!scanner->groups.count) {
        set_error(scanner, "this directive has no #if before it", line);
        return;
    }
    struct open_group *open = VEC_LAST(&scanner->groups);
    if (kind == CXX_ENDIF) {
        scanner->groups.count--;
    } else {
        cxx_group_enter_branch(&open->group, evaluate(scanner));
        if (open->group.branch.possible)
            scanner->state = open->at_start;
    }
    uint32_t all = scanner->options->configurations;
    if (scanner->groups.count)
        scanner->reached = VEC_LAST(&scanner->groups)->group.branch;
    else
        scanner->reached = (struct cxx_truth){all, all};
}

bool cxx_is_global_keyword(str identifier)
{
    return str_is(identifier, "__global__") || str_is(identifier, "CUTLASS_GLOBAL");
}

// Metal has "kernel void" and "[[kernel]]".
static bool marks_entry_point(str last, str identifier)
{
    return cxx_is_global_keyword(identifier) ||
           (str_is(identifier, "kernel") && str_is(last, "[")) ||
           (str_is(identifier, "void") && str_is(last, "kernel"));
}

static void read_directive(struct scanner *scanner, uint32_t line)
{
    cxx_lexer_directive(&scanner->lexer, &scanner->directive);
    enum cxx_conditional kind = cxx_conditional_rewrite(&scanner->directive);
    struct cxx_span tokens = cxx_span_of(&scanner->directive);
    if (kind != CXX_NOT_CONDITIONAL) {
        read_conditional(scanner, kind, line);
    } else if (cxx_span_has(tokens, 0, "define")) {
        for (size_t i = 1; i < tokens.count; i++) {
            str identifier = tokens.items[i].text;
            scanner->scan.has_wanted_name |= scanner->options->is_wanted_name(identifier);
            scanner->scan.has_entry_point_macro |=
                marks_entry_point(tokens.items[i - 1].text, identifier);
        }
    } else if (cxx_span_has(tokens, 0, "include") || cxx_span_has(tokens, 0, "import")) {
        struct cxx_include include = {.line = line, .reached = scanner->reached};
        include.name = cxx_include_name(cxx_span_drop(tokens, 1), &include.is_quoted);
        if (include.name.length && include.reached.possible)
            ARENA_PUSH(scanner->arena, &scanner->scan.includes, include);
    }
}

static str text_between(const char *start, const char *end)
{
    return (str){start, (size_t)(end - start)};
}

// Whether the identifier before a "(" can be the name of the function.
static bool could_name_function(const struct declaration *declaration)
{
    str identifier = declaration->identifier.text;
    bool follows_name =
        declaration->last.kind == CXX_IDENTIFIER || str_ends(declaration->last.text, ">");
    if (!identifier.length || !follows_name || declaration->is_past_name || declaration->angles)
        return false;
    // An attribute, such as __launch_bounds__.
    if (str_starts(identifier, "__") && str_ends(identifier, "__"))
        return false;
    if (STR_IS_ANY(identifier, "noexcept", "throw", "decltype", "alignas", "requires", "sizeof",
                   "static_assert", "operator", "__declspec", "void"))
        return false;
    // A macro after the parameter list does not replace the name.
    str current = declaration->function.name;
    return !current.length || !cxx_looks_like_macro(identifier) || cxx_looks_like_macro(current);
}

static void open_bracket(struct scanner *scanner, const struct cxx_token *token)
{
    struct declaration *declaration = &scanner->state.declaration;
    struct cxx_function *function = &declaration->function;
    declaration->brackets++;
    if (declaration->brackets > 1 || !cxx_is_punct(token, '(') || !could_name_function(declaration))
        return;
    function->name = declaration->identifier.text;
    function->line = declaration->identifier.line;
    function->parameters = (str){token->text.data + 1, 0};
    function->scope = scanner->state.scope->name;
    if (declaration->qualifier.length)
        function->scope = arena_printf(scanner->arena, "%s%.*s", function->scope,
                                       STR_ARG(declaration->qualifier));
    declaration->in_parameters = true;
    declaration->is_bare_call = function->name.data == function->declaration.data;
}

static void close_bracket(struct declaration *declaration, const struct cxx_token *token)
{
    struct cxx_function *function = &declaration->function;
    if (declaration->brackets)
        declaration->brackets--;
    if (declaration->brackets || !declaration->in_parameters)
        return;
    declaration->in_parameters = false;
    function->parameters = text_between(function->parameters.data, token->text.data);
    function->declaration = text_between(function->declaration.data, token->text.data + 1);
}

static void read_identifier(struct declaration *declaration, const struct cxx_token *token)
{
    str identifier = token->text, last = declaration->last.text;
    declaration->function.is_entry_point |= marks_entry_point(last, identifier);
    if (declaration->brackets || declaration->angles)
        return;
    declaration->is_namespace |= str_is(identifier, "namespace");
    const char *start = declaration->identifier.text.data;
    if (declaration->qualifier.length)
        start = declaration->qualifier.data;
    bool is_qualified =
        str_is(last, "::") && start &&
        last.data == declaration->identifier.text.data + declaration->identifier.text.length;
    declaration->qualifier = STR("");
    if (is_qualified)
        declaration->qualifier = text_between(start, identifier.data);
    declaration->identifier = *token;
}

static void end_declaration(struct scanner *scanner, bool has_body)
{
    struct declaration *declaration = &scanner->state.declaration;
    struct cxx_function function = declaration->function;
    function.has_body = has_body;
    function.configurations = scanner->reached.possible;
    if (function.name.length && !declaration->is_bare_call && !declaration->in_parameters)
        ARENA_PUSH(scanner->arena, &scanner->scan.functions, function);
    *declaration = (struct declaration){0};
}

static void open_brace(struct scanner *scanner)
{
    enum {
        MAX_SCOPE_LENGTH = 1000 // bytes
    };
    struct scan_state *state = &scanner->state;
    const struct declaration *declaration = &state->declaration;
    // Anything but a namespace or `extern "C"` is a body to skip.
    if (!declaration->is_namespace && declaration->last.kind != CXX_STRING) {
        state->body_depth = 1;
        end_declaration(scanner, true);
        return;
    }
    struct namespace_scope *scope = ARENA_NEW(scanner->arena, struct namespace_scope);
    *scope = (struct namespace_scope){state->scope->name, state->scope};
    if (declaration->is_namespace && !str_is(declaration->identifier.text, "namespace") &&
        strlen(scope->name) < MAX_SCOPE_LENGTH)
        scope->name =
            arena_printf(scanner->arena, "%s%.*s%.*s::", scope->name,
                         STR_ARG(declaration->qualifier), STR_ARG(declaration->identifier.text));
    *state = (struct scan_state){.scope = scope};
}

// Returns false if the token ends the declaration.
static bool read_punct(struct scanner *scanner, const struct cxx_token *token)
{
    struct scan_state *state = &scanner->state;
    struct declaration *declaration = &state->declaration;
    char punct = token->text.data[0];
    if (punct == '(' || punct == '[' || (punct == '{' && declaration->brackets)) {
        open_bracket(scanner, token);
    } else if (punct == ')' || punct == ']' || (punct == '}' && declaration->brackets)) {
        close_bracket(declaration, token);
    } else if (declaration->brackets) {
        return true;
    } else if (punct == '{') {
        open_brace(scanner);
        return false;
    } else if (punct == '}') {
        *state = (struct scan_state){.scope = state->scope};
        if (state->scope->outer)
            state->scope = state->scope->outer;
        return false;
    } else if (punct == ';') {
        end_declaration(scanner, false);
        return false;
    } else if (cxx_is_punct(token, '<') && declaration->last.kind == CXX_IDENTIFIER) {
        declaration->angles++;
    } else if (str_is(token->text, ">") || str_is(token->text, ">>")) {
        declaration->angles = MAX(declaration->angles - (int)token->text.length, 0);
    } else if (!declaration->angles && STR_IS_ANY(token->text, "=", ":", "->")) {
        declaration->is_past_name = true;
    }
    return true;
}

static void read_declaration(struct scanner *scanner, const struct cxx_token *token)
{
    struct declaration *declaration = &scanner->state.declaration;
    // A macro that stands alone on its lines needs no semicolon.
    if (declaration->is_bare_call && !declaration->brackets && token->kind == CXX_IDENTIFIER &&
        token->line > declaration->last.line)
        *declaration = (struct declaration){0};
    if (!declaration->function.first_line) {
        declaration->function.first_line = token->line;
        declaration->function.declaration = token->text;
        str empty = str_take(token->text, 0);
        declaration->last.text = empty;
        declaration->identifier.text = empty;
        declaration->qualifier = empty;
    }
    if (token->kind == CXX_IDENTIFIER)
        read_identifier(declaration, token);
    scanner->scan.has_using |= str_is(token->text, "using");
    const struct namespace_scope *scope = scanner->state.scope;
    bool continues = true;
    if (token->kind == CXX_PUNCT)
        continues = read_punct(scanner, token);
    if (continues)
        declaration->last = *token;
    if (scope != scanner->state.scope)
        ARENA_PUSH(scanner->arena, &scanner->scan.scopes,
                   (struct cxx_scope_change){token->line, scanner->state.scope->name});
}

// The compiler vectorises the test of a block, so this is several times as fast as memmem alone.
static bool contains(str text, const char *part)
{
    enum {
        BLOCK_SIZE = 512
    };
    size_t last = strlen(part) - 1, middle = last / 2;
    for (; text.length >= BLOCK_SIZE + last; text = str_drop(text, BLOCK_SIZE)) {
        unsigned char may_start = 0;
        for (size_t i = 0; i < BLOCK_SIZE; i++)
            may_start |= (unsigned char)((text.data[i] == part[0]) &
                                         (text.data[i + middle] == part[middle]) &
                                         (text.data[i + last] == part[last]));
        if (may_start && str_contains(str_take(text, BLOCK_SIZE + last), part))
            return true;
    }
    return str_contains(text, part);
}

static bool contains_any(str text, const char *const *parts)
{
    for (; *parts; parts++)
        if (contains(text, *parts))
            return true;
    return false;
}

struct cxx_scan cxx_scan(str text, const struct cxx_scan_options *options, struct arena *arena)
{
    const struct namespace_scope global = {.name = ""};
    struct scanner scanner = {.options = options,
                              .arena = arena,
                              .lexer = cxx_lexer_begin(text),
                              .state.scope = &global,
                              .reached = {options->configurations, options->configurations}};
    bool needs_every_token = contains_any(text, options->wanted_parts);
    for (;;) {
        struct cxx_token token = cxx_lexer_next(&scanner.lexer);
        if (token.kind == CXX_END)
            break;
        if (token.kind == CXX_DIRECTIVE) {
            read_directive(&scanner, token.line);
        } else if (scanner.reached.possible && scanner.state.body_depth) {
            if (cxx_is_punct(&token, '{'))
                scanner.state.body_depth++;
            else if (cxx_is_punct(&token, '}'))
                scanner.state.body_depth--;
        } else if (scanner.reached.possible) {
            read_declaration(&scanner, &token);
        }
        if (needs_every_token)
            scanner.scan.has_wanted_name |=
                scanner.reached.possible && options->is_wanted_name(token.text);
        else if (scanner.state.body_depth || !scanner.reached.possible)
            cxx_lexer_skip_ahead(&scanner.lexer);
    }
    set_error(&scanner, scanner.lexer.error, scanner.lexer.error_line);
    if (scanner.groups.count)
        set_error(&scanner, "this #if has no #endif", VEC_LAST(&scanner.groups)->line);
    VEC_FREE(&scanner.groups);
    VEC_FREE(&scanner.directive);
    return scanner.scan;
}
