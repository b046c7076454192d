// Macro definition and expansion.
//
// An expansion is pushed in front of the input and rescanned. An END_OF_EXPANSION token after it
// marks where its macro may be expanded again. An argument is pre-expanded in the same way, with a
// CXX_END after it.
#include "kernel_docs/cxx/macro.h"

#include "common/base/hash.h"

enum {
    END_OF_EXPANSION = CXX_DIRECTIVE_END, // a kind of pending token; its line is the macro's id
    MAX_ACTIVE_DEFINITIONS = 8,           // definitions of one macro that may be active at once
    MAX_HISTORY_LENGTH = 200,             // how many #define and #undef of one name are searched
    MAX_DEPTH = 200,
};

// A #define, or an #undef.
struct cxx_definition {
    const struct cxx_definition *older;
    const struct cxx_region *region;
    VEC(str) parameters;
    struct cxx_span body;
    bool is_undefined, has_parameters, is_variadic;
};

// The definitions of a macro that may be active at some point in the source.
struct active_definitions {
    const struct cxx_definition *items[MAX_ACTIVE_DEFINITIONS];
    size_t count;
    bool is_complete; // one of them is certain to be active
};

struct macro_call {
    struct cxx_token name;
    struct cxx_span arguments; // between the brackets
};

// `tokens` starts at the "(" of a function-like macro. Returns the body.
static struct cxx_span read_parameters(struct cxx_definition *definition, struct cxx_span tokens,
                                       struct arena *arena)
{
    size_t end = cxx_closing_bracket(tokens, 0);
    for (size_t i = 1; i < end; i++) {
        if (tokens.items[i].kind == CXX_IDENTIFIER) {
            ARENA_PUSH(arena, &definition->parameters, tokens.items[i].text);
        } else if (cxx_span_has(tokens, i, "...")) {
            definition->is_variadic = true;
            // In GNU's "args...", the name before the dots stands for the rest.
            if (tokens.items[i - 1].kind != CXX_IDENTIFIER)
                ARENA_PUSH(arena, &definition->parameters, STR("__VA_ARGS__"));
        }
    }
    return cxx_span_drop(tokens, end + 1);
}

void cxx_macro_define(struct cxx_preprocessor *preprocessor, struct cxx_span directive)
{
    struct arena *arena = preprocessor->arena;
    if (directive.count < 2 || directive.items[1].kind != CXX_IDENTIFIER)
        return;
    uint32_t id = map_get_or_put(&preprocessor->macro_ids, hash_key(directive.items[1].text),
                                 preprocessor->macros.count);
    if (id == preprocessor->macros.count)
        VEC_PUSH(&preprocessor->macros, (struct cxx_macro){0});
    struct cxx_definition *definition = ARENA_NEW(arena, struct cxx_definition);
    struct cxx_span body = cxx_span_drop(directive, 2);
    *definition = (struct cxx_definition){.older = preprocessor->macros.items[id].newest,
                                          .region = preprocessor->region,
                                          .is_undefined = cxx_span_has(directive, 0, "undef"),
                                          .has_parameters = cxx_span_has(body, 0, "(") &&
                                                            !body.items[0].follows_space};

    if (definition->has_parameters)
        body = read_parameters(definition, body, arena);
    definition->body = (struct cxx_span){
        arena_copy_bytes(arena, body.items, body.count * sizeof *body.items), body.count};
    preprocessor->macros.items[id].newest = definition;
    preprocessor->definition_count++;
}

static struct cxx_macro *find_macro(const struct cxx_preprocessor *preprocessor, str name)
{
    uint32_t id = map_get(&preprocessor->macro_ids, hash_key(name));
    if (id == MAP_ABSENT)
        return NULL;
    return &preprocessor->macros.items[id];
}

static const struct cxx_region *next_unknown(const struct cxx_region *unknown)
{
    return unknown->outer->unknown;
}

// Whether every build that compiles `here` also compiles `there`.
static bool implies(const struct cxx_region *here, const struct cxx_region *there)
{
    const struct cxx_region *unknown = here->unknown;
    while (unknown && unknown != there->unknown)
        unknown = next_unknown(unknown);
    return unknown == there->unknown;
}

static bool exclude_each_other(const struct cxx_region *here, const struct cxx_region *there)
{
    for (const struct cxx_region *a = here->unknown; a; a = next_unknown(a))
        for (const struct cxx_region *b = there->unknown; b; b = next_unknown(b))
            if (a->group == b->group)
                return a != b;
    return false;
}

static struct active_definitions find_active_definitions(const struct cxx_macro *macro,
                                                         const struct cxx_region *here)
{
    struct active_definitions active = {0};
    if (!macro)
        return active;
    const struct cxx_definition *definition = macro->newest;
    for (int i = 0; definition && i < MAX_HISTORY_LENGTH; i++) {
        bool is_hidden = exclude_each_other(here, definition->region);
        for (size_t j = 0; j < active.count; j++)
            is_hidden |= implies(definition->region, active.items[j]->region);
        if (!is_hidden)
            active.items[active.count++] = definition;
        active.is_complete = implies(here, definition->region);
        if (active.is_complete || active.count == MAX_ACTIVE_DEFINITIONS)
            break;
        definition = definition->older;
    }
    return active;
}

struct cxx_value cxx_macro_value(void *context, str name, bool is_defined_test)
{
    const struct cxx_preprocessor *preprocessor = context;
    struct active_definitions active =
        find_active_definitions(find_macro(preprocessor, name), preprocessor->region);
    if (!active.count)
        return preprocessor->callbacks.lookup(preprocessor->callbacks.context, name);
    size_t defined = 0;
    for (size_t i = 0; i < active.count; i++)
        if (!active.items[i]->is_undefined)
            defined++;
    bool is_known = !defined || (is_defined_test && defined == active.count);
    return (struct cxx_value){active.is_complete && is_known, defined > 0};
}

// Whether expanding a macro can produce an identifier that the caller wants.
static bool is_wanted(struct cxx_preprocessor *preprocessor, struct cxx_macro *macro, int depth)
{
    if (!macro)
        return false;
    if (depth > MAX_DEPTH || macro->wanted_as_of == preprocessor->definition_count)
        return macro->is_wanted;
    macro->wanted_as_of = preprocessor->definition_count;
    struct active_definitions active = find_active_definitions(macro, preprocessor->region);
    for (size_t i = 0; i < active.count; i++) {
        struct cxx_span body = active.items[i]->body;
        for (size_t j = 0; j < body.count && !macro->is_wanted; j++) {
            if (body.items[j].kind != CXX_IDENTIFIER)
                continue;
            str name = body.items[j].text;
            if (preprocessor->callbacks.is_wanted_name(name))
                macro->is_wanted = true;
            else
                macro->is_wanted =
                    is_wanted(preprocessor, find_macro(preprocessor, name), depth + 1);
        }
    }
    return macro->is_wanted;
}

static void push_back(struct cxx_preprocessor *preprocessor, struct cxx_span tokens)
{
    for (size_t i = tokens.count; i > 0; i--)
        VEC_PUSH(&preprocessor->pending, tokens.items[i - 1]);
}

static struct cxx_token read_token(struct cxx_preprocessor *preprocessor)
{
    while (preprocessor->pending.count) {
        struct cxx_token token = *VEC_LAST(&preprocessor->pending);
        preprocessor->pending.count--;
        if (token.kind != END_OF_EXPANSION)
            return token;
        preprocessor->macros.items[token.line].expansions--;
    }
    return cxx_read_file_token(preprocessor);
}

static struct cxx_token next_token(struct cxx_preprocessor *preprocessor, bool expands_all);

static void expand_in_isolation(struct cxx_preprocessor *preprocessor, struct cxx_span tokens,
                                cxx_token_list *out)
{
    if (!tokens.count || !cxx_count_work(preprocessor, tokens.count, tokens.items))
        return;
    if (preprocessor->depth == MAX_DEPTH) {
        preprocessor->error = "macros nest more than 200 deep here";
        preprocessor->error_token = tokens.items[0];
        return;
    }
    preprocessor->depth++;
    VEC_PUSH(&preprocessor->pending, (struct cxx_token){.text = STR(""), .kind = CXX_END});
    push_back(preprocessor, tokens);
    for (struct cxx_token token = next_token(preprocessor, true); token.kind != CXX_END;
         token = next_token(preprocessor, true))
        VEC_PUSH(out, token);
    preprocessor->depth--;
}

static int parenthesis_depth_change(const struct cxx_token *token)
{
    if (cxx_is_punct(token, '('))
        return 1;
    if (cxx_is_punct(token, ')'))
        return -1;
    return 0;
}

// If a token of a macro's body is a parameter, gives its argument and returns true.
static bool find_argument(const struct cxx_definition *definition, const struct macro_call *call,
                          const struct cxx_token *token, struct cxx_span *argument)
{
    size_t count = definition->parameters.count;
    size_t wanted = 0;
    while (wanted < count && !str_equal(definition->parameters.items[wanted], token->text))
        wanted++;
    if (wanted == count)
        return false;
    bool takes_rest = definition->is_variadic && wanted == count - 1;
    size_t position = 0, start = 0, end = 0;
    for (long depth = 0; end < call->arguments.count; end++) {
        const struct cxx_token *item = &call->arguments.items[end];
        depth += parenthesis_depth_change(item);
        if (depth || !cxx_is_punct(item, ',') || (position == wanted && takes_rest))
            continue;
        if (position == wanted)
            break;
        start = end + 1;
        position++;
    }
    *argument = (struct cxx_span){call->arguments.items + start, 0};
    if (position == wanted)
        argument->count = end - start;
    return true;
}

// The "#" operator.
static str stringify(struct cxx_span tokens, struct arena *arena)
{
    struct buffer text = {0};
    buffer_putc(&text, '"');
    for (size_t i = 0; i < tokens.count; i++) {
        if (i && tokens.items[i].follows_space)
            buffer_putc(&text, ' ');
        for (size_t j = 0; j < tokens.items[i].text.length; j++) {
            char c = tokens.items[i].text.data[j];
            if (c == '"' || c == '\\')
                buffer_putc(&text, '\\');
            buffer_putc(&text, c);
        }
    }
    buffer_putc(&text, '"');
    return str_from(buffer_finish(&text, arena));
}

// The "##" operator: joins the token at `index` to the one before it, if they form one token.
static void paste(struct cxx_preprocessor *preprocessor, cxx_token_list *tokens, size_t index)
{
    struct cxx_token *left = &tokens->items[index - 1], *right = left + 1;
    if (!cxx_count_work(preprocessor, left->text.length + right->text.length, left))
        return;
    str text = str_from(
        arena_printf(preprocessor->arena, "%.*s%.*s", STR_ARG(left->text), STR_ARG(right->text)));
    struct cxx_lexer lexer = cxx_lexer_begin(text);
    lexer.is_past_first_token = true;
    struct cxx_token joined = cxx_lexer_next(&lexer);
    if (joined.text.length != text.length)
        return;
    left->text = text;
    left->kind = joined.kind;
    left->no_expand = false;
    tokens->count--;
    memmove(right, right + 1, (tokens->count - index) * sizeof *right);
}

// Appends the replacement for the body's token at `*index`. After a "#", it advances `*index` to
// the parameter.
static void substitute_one(struct cxx_preprocessor *preprocessor,
                           const struct cxx_definition *definition, const struct macro_call *call,
                           size_t *index, cxx_token_list *out)
{
    struct cxx_span body = definition->body, argument = {0};
    size_t i = *index, before = out->count;
    struct cxx_token token = call->name;
    token.text = body.items[i].text;
    token.kind = body.items[i].kind;
    if (cxx_span_has(body, i, "#") && i + 1 < body.count &&
        find_argument(definition, call, &body.items[i + 1], &argument)) {
        token.text = stringify(argument, preprocessor->arena);
        token.kind = CXX_STRING;
        cxx_count_work(preprocessor, token.text.length, &token);
        VEC_PUSH(out, token);
        *index = i + 1;
    } else if (!find_argument(definition, call, &body.items[i], &argument)) {
        VEC_PUSH(out, token);
    } else if (cxx_span_has(body, i + 1, "##") || cxx_span_has(body, i - 1, "##")) {
        for (size_t j = 0; j < argument.count; j++)
            VEC_PUSH(out, argument.items[j]);
    } else {
        expand_in_isolation(preprocessor, argument, out);
    }
    if (out->count > before) {
        const struct cxx_token *replaced = i ? &body.items[i] : &call->name;
        out->items[before].follows_space = replaced->follows_space;
    }
    cxx_count_work(preprocessor, 1 + out->count - before + call->arguments.count / 16, &token);
}

static void substitute(struct cxx_preprocessor *preprocessor,
                       const struct cxx_definition *definition, const struct macro_call *call,
                       cxx_token_list *out)
{
    struct cxx_span body = definition->body;
    size_t left_start = out->count; // where the left operand of a "##" starts
    for (size_t i = 0; i < body.count && !preprocessor->error; i++) {
        if (cxx_span_has(body, i, "##"))
            continue;
        size_t start = out->count;
        bool joins = cxx_span_has(body, i - 1, "##") && start > left_start;
        substitute_one(preprocessor, definition, call, &i, out);
        if (!joins)
            left_start = start;
        else if (out->count > start)
            paste(preprocessor, out, start);
        else if (definition->is_variadic && cxx_is_punct(VEC_LAST(out), ','))
            out->count--; // GNU's ", ## __VA_ARGS__" drops the comma
    }
}

// Reads an argument list, with its parentheses, into `tokens`. If no complete list follows, it puts
// the tokens back and returns false.
static bool read_arguments(struct cxx_preprocessor *preprocessor, cxx_token_list *tokens)
{
    long depth = 0;
    do {
        VEC_PUSH(tokens, read_token(preprocessor));
        depth += parenthesis_depth_change(VEC_LAST(tokens));
    } while (depth > 0 && VEC_LAST(tokens)->kind != CXX_END);
    bool is_complete = !depth && tokens->count > 1;
    if (!is_complete)
        push_back(preprocessor, cxx_span_of(tokens));
    return is_complete;
}

// The region for the expansion of a definition that may not be active: it combines the conditions
// of the call (`here`) and of the definition (`there`).
static const struct cxx_region *combine_regions(struct cxx_preprocessor *preprocessor,
                                                const struct cxx_region *here,
                                                const struct cxx_region *there)
{
    struct cxx_region *region = ARENA_NEW(preprocessor->arena, struct cxx_region);
    preprocessor->group_count++;
    *region =
        (struct cxx_region){.outer = here, .unknown = region, .group = preprocessor->group_count};
    if (there->unknown)
        region->condition = there->unknown->condition;
    return region;
}

static void expand_each(struct cxx_preprocessor *preprocessor,
                        const struct active_definitions *active, const struct macro_call *call,
                        cxx_token_list *out)
{
    for (size_t i = active->count; i > 0; i--) {
        const struct cxx_definition *definition = active->items[i - 1];
        size_t start = out->count;
        substitute(preprocessor, definition, call, out);
        if (active->is_complete && active->count == 1)
            return;
        const struct cxx_region *region =
            combine_regions(preprocessor, call->name.region, definition->region);
        for (; start < out->count; start++)
            out->items[start].region = region;
    }
}

// Pushes the expansion of macro `id` in front of the input. Returns false if the macro is
// undefined, or is function-like and has no arguments here.
static bool expand(struct cxx_preprocessor *preprocessor, size_t id, const struct cxx_token *name)
{
    struct active_definitions active =
        find_active_definitions(&preprocessor->macros.items[id], name->region);
    bool has_parameters = false, is_defined = false;
    for (size_t i = 0; i < active.count; i++) {
        has_parameters |= active.items[i]->has_parameters;
        is_defined |= !active.items[i]->is_undefined;
    }
    if (!is_defined || !cxx_count_work(preprocessor, 1, name))
        return false;
    cxx_token_list call_tokens = {0}, expansion = {0};
    bool expands = true;
    if (has_parameters)
        expands = read_arguments(preprocessor, &call_tokens);
    if (expands) {
        struct macro_call call = {.name = *name, .arguments = {name, 0}};
        if (has_parameters)
            call.arguments = (struct cxx_span){call_tokens.items + 1, call_tokens.count - 2};
        expand_each(preprocessor, &active, &call, &expansion);
        preprocessor->macros.items[id].expansions++;
        VEC_PUSH(&preprocessor->pending,
                 (struct cxx_token){.kind = END_OF_EXPANSION, .line = (uint32_t)id});
        push_back(preprocessor, cxx_span_of(&expansion));
    }
    cxx_count_work(preprocessor, call_tokens.count, name);
    VEC_FREE(&call_tokens);
    VEC_FREE(&expansion);
    return expands;
}

static struct cxx_token next_token(struct cxx_preprocessor *preprocessor, bool expands_all)
{
    for (;;) {
        struct cxx_token token = read_token(preprocessor);
        if (token.kind != CXX_IDENTIFIER || token.no_expand)
            return token;
        struct cxx_macro *macro = find_macro(preprocessor, token.text);
        if (!macro)
            return token;
        if (macro->expansions) {
            token.no_expand = true;
            return token;
        }
        if (!expands_all && !is_wanted(preprocessor, macro, 0))
            return token;
        if (!expand(preprocessor, (size_t)(macro - preprocessor->macros.items), &token))
            return token;
    }
}

struct cxx_token cxx_preprocessor_next(struct cxx_preprocessor *preprocessor)
{
    struct cxx_token token = next_token(preprocessor, preprocessor->expands_all);
    if (preprocessor->error)
        return (struct cxx_token){.text = STR(""), .kind = CXX_END};
    return token;
}

struct cxx_span cxx_macro_expand_condition(struct cxx_preprocessor *preprocessor,
                                           cxx_token_list *expression)
{
    struct cxx_span tokens = cxx_span_of(expression);
    for (size_t i = 0; i < tokens.count; i++) {
        expression->items[i].region = preprocessor->region;
        expression->items[i].no_expand =
            cxx_span_has(tokens, i - 1, "defined") ||
            (cxx_span_has(tokens, i - 2, "defined") && cxx_span_has(tokens, i - 1, "("));
    }
    cxx_token_list expanded = {0};
    expand_in_isolation(preprocessor, tokens, &expanded);
    VEC_FREE(expression);
    *expression = expanded;
    // A string evaluates to unknown, so it replaces tokens from a definition that may not be
    // active.
    VEC_EACH (token, expression)
        if (token->region != preprocessor->region)
            *token = (struct cxx_token){.text = STR("?"), .kind = CXX_STRING};
    return cxx_span_of(expression);
}
