// An expansion is pushed back in front of the input and read again, with a token after it that
// marks where its macro may be used once more. An argument is expanded alone in the same way, with
// a CXX_END after it.
#include "kernel_docs/cxx/macro.h"

#include "common/base/hash.h"

enum {
    END_OF_EXPANSION = CXX_DIRECTIVE_END, // a kind of pending token; its line is the macro's id
    MAX_MEANINGS = 8,
    MAX_HISTORY_LENGTH = 200, // of #define and #undef for one name that is searched
    DEEPEST = 200,
};

// A #define, or an #undef.
struct cxx_definition {
    const struct cxx_definition *older;
    const struct cxx_region *region;
    VEC(str) parameters;
    struct cxx_span body;
    bool is_undefined, has_parameters, is_variadic;
};

// The definitions that may hold at some point.
struct meanings {
    const struct cxx_definition *items[MAX_MEANINGS];
    size_t count;
    bool is_complete; // one of them surely does
};

struct use {
    struct cxx_token name;
    struct cxx_span arguments; // between the brackets
};

void cxx_macro_define(struct cxx_preprocessor *preprocessor, struct cxx_span directive)
{
    struct arena *arena = preprocessor->arena;
    if (directive.count < 2 || directive.items[1].kind != CXX_WORD)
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

    size_t end = definition->has_parameters ? cxx_span_closer(body, 0) : 0;
    for (size_t i = 1; i < end; i++) {
        definition->is_variadic |= cxx_span_has(body, i, "...");
        if (body.items[i].kind == CXX_WORD)
            ARENA_PUSH(arena, &definition->parameters, body.items[i].text);
        else if (cxx_span_has(body, i, "...") && body.items[i - 1].kind != CXX_WORD)
            ARENA_PUSH(arena, &definition->parameters, STR("__VA_ARGS__"));
    }
    body = cxx_span_drop(body, end + definition->has_parameters);
    definition->body = (struct cxx_span){
        arena_copy_bytes(arena, body.items, body.count * sizeof *body.items), body.count};
    preprocessor->macros.items[id].newest = definition;
    preprocessor->definition_count++;
}

static struct cxx_macro *find_macro(const struct cxx_preprocessor *preprocessor, str name)
{
    uint32_t id = map_get(&preprocessor->macro_ids, hash_key(name));
    return id == MAP_ABSENT ? NULL : &preprocessor->macros.items[id];
}

static const struct cxx_region *outer_doubt(const struct cxx_region *doubt)
{
    return doubt->outer->doubt;
}

// Whether whatever compiles `here` has compiled `there`.
static bool implies(const struct cxx_region *here, const struct cxx_region *there)
{
    const struct cxx_region *doubt = here->doubt;
    while (doubt && doubt != there->doubt)
        doubt = outer_doubt(doubt);
    return doubt == there->doubt;
}

static bool exclude_each_other(const struct cxx_region *here, const struct cxx_region *there)
{
    for (const struct cxx_region *a = here->doubt; a; a = outer_doubt(a))
        for (const struct cxx_region *b = there->doubt; b; b = outer_doubt(b))
            if (a->group == b->group)
                return a != b;
    return false;
}

static struct meanings meanings_of(const struct cxx_macro *macro, const struct cxx_region *here)
{
    struct meanings meanings = {0};
    const struct cxx_definition *definition = macro ? macro->newest : NULL;
    for (int i = 0; definition && i < MAX_HISTORY_LENGTH && meanings.count < MAX_MEANINGS &&
                    !meanings.is_complete;
         definition = definition->older, i++) {
        bool is_hidden = exclude_each_other(here, definition->region);
        for (size_t j = 0; j < meanings.count; j++)
            is_hidden |= implies(definition->region, meanings.items[j]->region);
        if (!is_hidden)
            meanings.items[meanings.count++] = definition;
        meanings.is_complete = implies(here, definition->region);
    }
    return meanings;
}

struct cxx_value cxx_macro_ask(void *context, str name, bool asks_if_defined)
{
    const struct cxx_preprocessor *preprocessor = context;
    struct meanings meanings = meanings_of(find_macro(preprocessor, name), preprocessor->region);
    if (!meanings.count)
        return preprocessor->client.ask(preprocessor->client.context, name);
    size_t defined = 0;
    for (size_t i = 0; i < meanings.count; i++)
        defined += !meanings.items[i]->is_undefined;
    bool is_known = !defined || (asks_if_defined && defined == meanings.count);
    return (struct cxx_value){meanings.is_complete && is_known, defined > 0};
}

// Whether a wanted word can come of a macro.
static bool is_wanted(struct cxx_preprocessor *preprocessor, struct cxx_macro *macro, int depth)
{
    if (!macro || depth > DEEPEST || macro->wanted_as_of == preprocessor->definition_count)
        return macro && macro->is_wanted;
    macro->wanted_as_of = preprocessor->definition_count;
    struct meanings meanings = meanings_of(macro, preprocessor->region);
    for (size_t i = 0; i < meanings.count; i++) {
        struct cxx_span body = meanings.items[i]->body;
        for (size_t j = 0; j < body.count && !macro->is_wanted; j++)
            macro->is_wanted =
                body.items[j].kind == CXX_WORD &&
                (preprocessor->client.is_wanted_word(body.items[j].text) ||
                 is_wanted(preprocessor, find_macro(preprocessor, body.items[j].text), depth + 1));
    }
    return macro->is_wanted;
}

static void push_back(struct cxx_preprocessor *preprocessor, struct cxx_span tokens)
{
    for (size_t i = tokens.count; i--;)
        VEC_PUSH(&preprocessor->pending, tokens.items[i]);
}

static struct cxx_token read_token(struct cxx_preprocessor *preprocessor)
{
    while (preprocessor->pending.count) {
        struct cxx_token token = preprocessor->pending.items[--preprocessor->pending.count];
        if (token.kind != END_OF_EXPANSION)
            return token;
        preprocessor->macros.items[token.line].expansions--;
    }
    return cxx_read_file_token(preprocessor);
}

static struct cxx_token next_token(struct cxx_preprocessor *preprocessor, bool expands_all);

static void expand_alone(struct cxx_preprocessor *preprocessor, struct cxx_span tokens,
                         cxx_token_list *out)
{
    if (!tokens.count || !cxx_spend(preprocessor, tokens.count, tokens.items))
        return;
    if (preprocessor->depth == DEEPEST) {
        preprocessor->fault = "macros nest more than 200 deep here";
        preprocessor->fault_place = tokens.items[0];
        return;
    }
    preprocessor->depth++;
    VEC_PUSH(&preprocessor->pending, (struct cxx_token){.text = STR(""), .kind = CXX_END});
    push_back(preprocessor, tokens);
    for (struct cxx_token token; (token = next_token(preprocessor, true)).kind != CXX_END;)
        VEC_PUSH(out, token);
    preprocessor->depth--;
}

// The argument for a token of a macro's body, if that is a parameter.
static bool find_argument(const struct cxx_definition *definition, const struct use *use,
                          const struct cxx_token *token, struct cxx_span *argument)
{
    size_t wanted = 0, start = 0, end = 0, count = definition->parameters.count;
    while (wanted < count && !str_equal(definition->parameters.items[wanted], token->text))
        wanted++;
    if (wanted == count)
        return false;
    bool takes_rest = definition->is_variadic && wanted == count - 1;
    size_t number = 0;
    for (long depth = 0; end < use->arguments.count; end++) {
        const struct cxx_token *item = &use->arguments.items[end];
        depth += cxx_is_mark(item, '(') - cxx_is_mark(item, ')');
        if (depth || !cxx_is_mark(item, ',') || (number == wanted && takes_rest))
            continue;
        if (number == wanted)
            break;
        start = end + 1;
        number++;
    }
    *argument =
        cxx_span_drop((struct cxx_span){use->arguments.items, number == wanted ? end : 0}, start);
    return true;
}

static str quote(struct cxx_span tokens, struct arena *arena)
{
    struct buffer text = {0};
    buffer_putc(&text, '"');
    for (size_t i = 0; i < tokens.count; i++) {
        buffer_puts(&text, i && tokens.items[i].follows_space ? " " : "");
        for (size_t j = 0; j < tokens.items[i].text.length; j++) {
            char c = tokens.items[i].text.data[j];
            buffer_puts(&text, c == '"' || c == '\\' ? "\\" : "");
            buffer_putc(&text, c);
        }
    }
    buffer_putc(&text, '"');
    return str_from(buffer_finish(&text, arena));
}

// Joins the token at `index` to the one before it.
static void paste(struct cxx_preprocessor *preprocessor, cxx_token_list *tokens, size_t index)
{
    struct cxx_token *left = &tokens->items[index - 1], *right = left + 1;
    if (!cxx_spend(preprocessor, left->text.length + right->text.length, left))
        return;
    str text = str_from(
        arena_printf(preprocessor->arena, "%.*s%.*s", STR_ARG(left->text), STR_ARG(right->text)));
    struct cxx_lexer lexer = cxx_lexer_begin(text);
    lexer.is_past_first_token = true;
    struct cxx_token whole = cxx_lexer_next(&lexer);
    if (whole.text.length != text.length)
        return;
    left->text = text;
    left->kind = whole.kind;
    left->is_frozen = false;
    memmove(right, right + 1, (--tokens->count - index) * sizeof *right);
}

// Appends what stands for the body's token at `*index`, and moves past a "#" and its parameter.
static void substitute_one(struct cxx_preprocessor *preprocessor,
                           const struct cxx_definition *definition, const struct use *use,
                           size_t *index, cxx_token_list *out)
{
    struct cxx_span body = definition->body, argument = {0};
    size_t i = *index, before = out->count;
    struct cxx_token token = use->name;
    token.text = body.items[i].text;
    token.kind = body.items[i].kind;
    if (cxx_span_has(body, i, "#") && i + 1 < body.count &&
        find_argument(definition, use, &body.items[i + 1], &argument)) {
        token.text = quote(argument, preprocessor->arena);
        token.kind = CXX_STRING;
        cxx_spend(preprocessor, token.text.length, &token);
        VEC_PUSH(out, token);
        ++*index;
    } else if (!find_argument(definition, use, &body.items[i], &argument)) {
        VEC_PUSH(out, token);
    } else if (cxx_span_has(body, i + 1, "##") || cxx_span_has(body, i - 1, "##")) {
        for (size_t j = 0; j < argument.count; j++)
            VEC_PUSH(out, argument.items[j]);
    } else {
        expand_alone(preprocessor, argument, out);
    }
    if (out->count > before)
        out->items[before].follows_space =
            i ? body.items[i].follows_space : use->name.follows_space;
    cxx_spend(preprocessor, 1 + out->count - before + use->arguments.count / 16, &token);
}

static void substitute(struct cxx_preprocessor *preprocessor,
                       const struct cxx_definition *definition, const struct use *use,
                       cxx_token_list *out)
{
    struct cxx_span body = definition->body;
    size_t left_start = out->count; // of what a "##" would join to
    for (size_t i = 0; i < body.count && !preprocessor->fault; i++) {
        if (cxx_span_has(body, i, "##"))
            continue;
        size_t start = out->count;
        bool joins = cxx_span_has(body, i - 1, "##") && start > left_start;
        substitute_one(preprocessor, definition, use, &i, out);
        if (!joins)
            left_start = start;
        else if (out->count > start)
            paste(preprocessor, out, start);
        else if (definition->is_variadic && cxx_is_mark(VEC_LAST(out), ','))
            out->count--;
    }
}

// Reads a bracketed list into `tokens`, with its brackets. If none comes, nothing is taken.
static bool read_arguments(struct cxx_preprocessor *preprocessor, cxx_token_list *tokens)
{
    long depth = 0;
    do {
        VEC_PUSH(tokens, read_token(preprocessor));
        depth += cxx_is_mark(VEC_LAST(tokens), '(') - cxx_is_mark(VEC_LAST(tokens), ')');
    } while (depth > 0 && VEC_LAST(tokens)->kind != CXX_END);
    bool is_whole = !depth && tokens->count > 1;
    if (!is_whole)
        push_back(preprocessor, cxx_span_of(tokens));
    return is_whole;
}

// The region of what an unsure definition gives: that of the use, and of the definition.
static const struct cxx_region *region_of_both(struct cxx_preprocessor *preprocessor,
                                               const struct cxx_region *here,
                                               const struct cxx_region *there)
{
    struct cxx_region *region = ARENA_NEW(preprocessor->arena, struct cxx_region);
    *region = (struct cxx_region){here, there->doubt ? there->doubt->condition : NULL, region,
                                  ++preprocessor->group_count};
    return region;
}

static void expand_each(struct cxx_preprocessor *preprocessor, const struct meanings *meanings,
                        const struct use *use, cxx_token_list *out)
{
    for (size_t i = meanings->count; i--;) {
        size_t start = out->count;
        substitute(preprocessor, meanings->items[i], use, out);
        if (meanings->is_complete && meanings->count == 1)
            return;
        const struct cxx_region *region =
            region_of_both(preprocessor, use->name.region, meanings->items[i]->region);
        for (; start < out->count; start++)
            out->items[start].region = region;
    }
}

// Puts the expansion of the macro `id` in front of the input, if its name is used as one.
static bool expand(struct cxx_preprocessor *preprocessor, size_t id, const struct cxx_token *name)
{
    struct meanings meanings = meanings_of(&preprocessor->macros.items[id], name->region);
    bool has_parameters = false, is_defined = false;
    for (size_t i = 0; i < meanings.count; i++) {
        has_parameters |= meanings.items[i]->has_parameters;
        is_defined |= !meanings.items[i]->is_undefined;
    }
    cxx_token_list call = {0}, expansion = {0};
    bool expands = is_defined && cxx_spend(preprocessor, 1, name) &&
                   (!has_parameters || read_arguments(preprocessor, &call));
    if (expands) {
        struct use use = {*name,
                          {call.count ? call.items + 1 : name, call.count ? call.count - 2 : 0}};
        expand_each(preprocessor, &meanings, &use, &expansion);
        preprocessor->macros.items[id].expansions++;
        VEC_PUSH(&preprocessor->pending,
                 (struct cxx_token){.kind = END_OF_EXPANSION, .line = (uint32_t)id});
        push_back(preprocessor, cxx_span_of(&expansion));
    }
    cxx_spend(preprocessor, call.count, name);
    VEC_FREE(&call);
    VEC_FREE(&expansion);
    return expands;
}

static struct cxx_token next_token(struct cxx_preprocessor *preprocessor, bool expands_all)
{
    for (;;) {
        struct cxx_token token = read_token(preprocessor);
        struct cxx_macro *macro = token.kind == CXX_WORD && !token.is_frozen
                                      ? find_macro(preprocessor, token.text)
                                      : NULL;
        token.is_frozen |= macro && macro->expansions;
        if (!macro || token.is_frozen || !(expands_all || is_wanted(preprocessor, macro, 0)) ||
            !expand(preprocessor, (size_t)(macro - preprocessor->macros.items), &token))
            return token;
    }
}

struct cxx_token cxx_preprocessor_next(struct cxx_preprocessor *preprocessor)
{
    struct cxx_token token = next_token(preprocessor, preprocessor->expands_all);
    return preprocessor->fault ? (struct cxx_token){.text = STR(""), .kind = CXX_END} : token;
}

struct cxx_span cxx_macro_expand_condition(struct cxx_preprocessor *preprocessor,
                                           cxx_token_list *expression)
{
    struct cxx_span tokens = cxx_span_of(expression);
    for (size_t i = 0; i < tokens.count; i++) {
        expression->items[i].region = preprocessor->region;
        expression->items[i].is_frozen =
            cxx_span_has(tokens, i - 1, "defined") ||
            (cxx_span_has(tokens, i - 2, "defined") && cxx_span_has(tokens, i - 1, "("));
    }
    cxx_token_list expanded = {0};
    expand_alone(preprocessor, tokens, &expanded);
    VEC_FREE(expression);
    *expression = expanded;
    // What an unsure definition gave is unknown, as any name that nothing defines.
    VEC_EACH (token, expression)
        if (token->region != preprocessor->region)
            *token = (struct cxx_token){.text = STR("?"), .kind = CXX_STRING};
    return cxx_span_of(expression);
}
