// Without the headers and macros a declaration cannot be parsed, only recognised by its shape: a
// function's name is the word before its last pair of brackets that is no attribute. Bodies are
// skipped by counting braces. Each branch of an #if starts from the state in which the first did,
// for branches often open the same brace twice.
#include "kernel_docs/cxx/survey.h"

// The declaration that is being read.
struct declaration {
    struct cxx_function function;
    struct cxx_token last, word; // `word` is the last outside angle brackets
    str qualifier;               // what precedes `word`, such as "a::b::"
    int brackets, angles;
    bool in_parameters, is_settled, is_namespace, is_bare_call;
};

struct state {
    struct declaration declaration;
    const struct scope *scope;
    size_t body_depth;
};

struct scope {
    const char *name;
    const struct scope *outer;
};

struct open_group {
    struct cxx_group group;
    struct state at_start;
    uint32_t line;
};

struct surveyor {
    const struct cxx_survey_options *options;
    struct arena *arena;
    struct cxx_survey survey;
    struct cxx_lexer lexer;
    struct state state;
    struct cxx_chance chance;
    VEC(struct open_group) groups;
    cxx_token_list directive;
    int configuration;
};

static struct cxx_value ask(void *context, str name, bool asks_if_defined)
{
    const struct surveyor *surveyor = context;
    (void)asks_if_defined;
    return surveyor->options->ask(surveyor->configuration, name);
}

static struct cxx_chance evaluate(struct surveyor *surveyor)
{
    struct cxx_span expression = cxx_span_of(&surveyor->directive);
    bool is_guard = cxx_is_guard(expression, surveyor->lexer);
    struct cxx_chance holds = {0};
    for (uint32_t left = surveyor->options->configurations; left; left &= left - 1) {
        surveyor->configuration = __builtin_ctz(left);
        struct cxx_value value = cxx_evaluate(expression, (struct cxx_oracle){ask, surveyor});
        value = is_guard && !value.is_known ? (struct cxx_value){true, 1} : value;
        struct cxx_chance chance = cxx_chance_of(value, 1U << surveyor->configuration);
        holds.possible |= chance.possible;
        holds.certain |= chance.certain;
    }
    return holds;
}

static void set_fault(struct surveyor *surveyor, const char *fault, uint32_t line)
{
    if (fault && !surveyor->survey.fault) {
        surveyor->survey.fault = fault;
        surveyor->survey.fault_line = line;
    }
}

static void read_conditional(struct surveyor *surveyor, enum cxx_conditional kind, uint32_t line)
{
    if (kind == CXX_IF)
        VEC_PUSH(&surveyor->groups,
                 (struct open_group){{.left = surveyor->chance}, surveyor->state, line});
    if (!surveyor->groups.count) {
        set_fault(surveyor, "this directive has no #if before it", line);
        return;
    }
    struct open_group *open = VEC_LAST(&surveyor->groups);
    if (kind == CXX_ENDIF) {
        surveyor->groups.count--;
    } else {
        cxx_group_enter_branch(&open->group, evaluate(surveyor));
        if (open->group.branch.possible)
            surveyor->state = open->at_start;
    }
    uint32_t all = surveyor->options->configurations;
    surveyor->chance = surveyor->groups.count ? VEC_LAST(&surveyor->groups)->group.branch
                                              : (struct cxx_chance){all, all};
}

bool cxx_is_global_word(str word)
{
    return STR_IS_ANY(word, "__global__", "CUTLASS_GLOBAL");
}

// Metal has "kernel void" and "[[kernel]]".
static bool marks_entry_point(str last, str word)
{
    return cxx_is_global_word(word) || (str_is(word, "kernel") && str_is(last, "[")) ||
           (str_is(word, "void") && str_is(last, "kernel"));
}

static void read_directive(struct surveyor *surveyor, uint32_t line)
{
    cxx_lexer_directive(&surveyor->lexer, &surveyor->directive);
    enum cxx_conditional kind = cxx_conditional_rewrite(&surveyor->directive);
    struct cxx_span tokens = cxx_span_of(&surveyor->directive);
    if (kind != CXX_NOT_CONDITIONAL) {
        read_conditional(surveyor, kind, line);
    } else if (cxx_span_has(tokens, 0, "define")) {
        for (size_t i = 1; i < tokens.count; i++) {
            str word = tokens.items[i].text;
            surveyor->survey.has_wanted_word |= surveyor->options->is_wanted_word(word);
            surveyor->survey.has_entry_point_macro |=
                marks_entry_point(tokens.items[i - 1].text, word);
        }
    } else if (cxx_span_has(tokens, 0, "include") || cxx_span_has(tokens, 0, "import")) {
        struct cxx_include include = {.line = line, .chance = surveyor->chance};
        include.name = cxx_include_name(cxx_span_drop(tokens, 1), &include.is_quoted);
        if (include.name.length && include.chance.possible)
            ARENA_PUSH(surveyor->arena, &surveyor->survey.includes, include);
    }
}

static str stretch(const char *start, const char *end)
{
    return (str){start, (size_t)(end - start)};
}

static bool could_name_function(const struct declaration *declaration)
{
    str word = declaration->word.text, earlier = declaration->function.name;
    bool follows_name = declaration->last.kind == CXX_WORD || str_ends(declaration->last.text, ">");
    return word.length && follows_name && !declaration->is_settled && !declaration->angles &&
           !(str_starts(word, "__") && str_ends(word, "__")) &&
           !STR_IS_ANY(word, "noexcept", "throw", "decltype", "alignas", "requires", "sizeof",
                       "static_assert", "operator", "__declspec", "void") &&
           !(earlier.length && cxx_looks_like_macro(word) && !cxx_looks_like_macro(earlier));
}

static void open_bracket(struct surveyor *surveyor, const struct cxx_token *token)
{
    struct declaration *declaration = &surveyor->state.declaration;
    struct cxx_function *function = &declaration->function;
    if (declaration->brackets++ || !cxx_is_mark(token, '(') || !could_name_function(declaration))
        return;
    function->name = declaration->word.text;
    function->line = declaration->word.line;
    function->parameters = (str){token->text.data + 1, 0};
    function->scope = surveyor->state.scope->name;
    if (declaration->qualifier.length)
        function->scope = arena_printf(surveyor->arena, "%s%.*s", function->scope,
                                       STR_ARG(declaration->qualifier));
    declaration->in_parameters = true;
    declaration->is_bare_call = function->name.data == function->declaration.data;
}

static void close_bracket(struct declaration *declaration, const struct cxx_token *token)
{
    struct cxx_function *function = &declaration->function;
    declaration->brackets -= declaration->brackets > 0;
    if (declaration->brackets || !declaration->in_parameters)
        return;
    declaration->in_parameters = false;
    function->parameters = stretch(function->parameters.data, token->text.data);
    function->declaration = stretch(function->declaration.data, token->text.data + 1);
}

static void read_word(struct declaration *declaration, const struct cxx_token *token)
{
    str word = token->text, last = declaration->last.text;
    declaration->function.is_entry_point |= marks_entry_point(last, word);
    if (declaration->brackets || declaration->angles)
        return;
    declaration->is_namespace |= str_is(word, "namespace");
    const char *start =
        declaration->qualifier.length ? declaration->qualifier.data : declaration->word.text.data;
    bool is_qualified = str_is(last, "::") && start &&
                        last.data == declaration->word.text.data + declaration->word.text.length;
    declaration->qualifier = is_qualified ? stretch(start, word.data) : STR("");
    declaration->word = *token;
}

static void end_declaration(struct surveyor *surveyor, bool has_body)
{
    struct declaration *declaration = &surveyor->state.declaration;
    struct cxx_function function = declaration->function;
    function.has_body = has_body;
    function.configurations = surveyor->chance.possible;
    if (function.name.length && !declaration->is_bare_call && !declaration->in_parameters)
        ARENA_PUSH(surveyor->arena, &surveyor->survey.functions, function);
    *declaration = (struct declaration){0};
}

static void open_brace(struct surveyor *surveyor)
{
    enum {
        MAX_SCOPE_LENGTH = 1000 // bytes
    };
    struct state *state = &surveyor->state;
    const struct declaration *declaration = &state->declaration;
    if (!declaration->is_namespace && declaration->last.kind != CXX_STRING) {
        state->body_depth = 1;
        end_declaration(surveyor, true);
        return;
    }
    struct scope *scope = ARENA_NEW(surveyor->arena, struct scope);
    *scope = (struct scope){state->scope->name, state->scope};
    if (declaration->is_namespace && !str_is(declaration->word.text, "namespace") &&
        strlen(scope->name) < MAX_SCOPE_LENGTH)
        scope->name =
            arena_printf(surveyor->arena, "%s%.*s%.*s::", scope->name,
                         STR_ARG(declaration->qualifier), STR_ARG(declaration->word.text));
    *state = (struct state){.scope = scope};
}

// Returns whether the declaration goes on.
static bool read_mark(struct surveyor *surveyor, const struct cxx_token *token)
{
    struct state *state = &surveyor->state;
    struct declaration *declaration = &state->declaration;
    char mark = token->text.data[0];
    if (mark == '(' || mark == '[' || (mark == '{' && declaration->brackets)) {
        open_bracket(surveyor, token);
    } else if (mark == ')' || mark == ']' || (mark == '}' && declaration->brackets)) {
        close_bracket(declaration, token);
    } else if (declaration->brackets) {
        return true;
    } else if (mark == '{') {
        open_brace(surveyor);
        return false;
    } else if (mark == '}') {
        *state = (struct state){.scope = state->scope->outer ? state->scope->outer : state->scope};
        return false;
    } else if (mark == ';') {
        end_declaration(surveyor, false);
        return false;
    } else if (cxx_is_mark(token, '<') && declaration->last.kind == CXX_WORD) {
        declaration->angles++;
    } else if (STR_IS_ANY(token->text, ">", ">>")) {
        declaration->angles = MAX(declaration->angles - (int)token->text.length, 0);
    } else if (!declaration->angles && STR_IS_ANY(token->text, "=", ":", "->")) {
        declaration->is_settled = true;
    }
    return true;
}

static void read_declaration(struct surveyor *surveyor, const struct cxx_token *token)
{
    struct declaration *declaration = &surveyor->state.declaration;
    // A macro that stands alone on its lines needs no semicolon.
    if (declaration->is_bare_call && !declaration->brackets && token->kind == CXX_WORD &&
        token->line > declaration->last.line)
        *declaration = (struct declaration){0};
    if (!declaration->function.first_line) {
        declaration->function.first_line = token->line;
        declaration->function.declaration = token->text;
        declaration->last.text = declaration->word.text = declaration->qualifier =
            str_take(token->text, 0);
    }
    if (token->kind == CXX_WORD)
        read_word(declaration, token);
    surveyor->survey.has_using |= str_is(token->text, "using");
    const struct scope *scope = surveyor->state.scope;
    if (token->kind != CXX_MARK || read_mark(surveyor, token))
        declaration->last = *token;
    if (scope != surveyor->state.scope)
        ARENA_PUSH(surveyor->arena, &surveyor->survey.scopes,
                   (struct cxx_scope_change){token->line, surveyor->state.scope->name});
}

static bool has_any(str text, const char *const *parts)
{
    while (*parts && !str_contains(text, *parts))
        parts++;
    return *parts;
}

struct cxx_survey cxx_survey(str text, const struct cxx_survey_options *options,
                             struct arena *arena)
{
    const struct scope global = {.name = ""};
    struct surveyor surveyor = {.options = options,
                                .arena = arena,
                                .lexer = cxx_lexer_begin(text),
                                .state.scope = &global,
                                .chance = {options->configurations, options->configurations}};
    bool needs_every_word = has_any(text, options->wanted_parts);
    for (struct cxx_token token; (token = cxx_lexer_next(&surveyor.lexer)).kind != CXX_END;) {
        if (token.kind == CXX_DIRECTIVE) {
            read_directive(&surveyor, token.line);
        } else if (surveyor.chance.possible && surveyor.state.body_depth) {
            surveyor.state.body_depth += cxx_is_mark(&token, '{');
            surveyor.state.body_depth -= cxx_is_mark(&token, '}');
        } else if (surveyor.chance.possible) {
            read_declaration(&surveyor, &token);
        }
        if (needs_every_word)
            surveyor.survey.has_wanted_word |=
                surveyor.chance.possible && options->is_wanted_word(token.text);
        else if (surveyor.state.body_depth || !surveyor.chance.possible)
            cxx_lexer_hurry(&surveyor.lexer);
    }
    set_fault(&surveyor, surveyor.lexer.fault, surveyor.lexer.fault_line);
    if (surveyor.groups.count)
        set_fault(&surveyor, "this #if has no #endif", VEC_LAST(&surveyor.groups)->line);
    VEC_FREE(&surveyor.groups);
    VEC_FREE(&surveyor.directive);
    return surveyor.survey;
}
