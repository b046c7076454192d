#include "kernel_docs/cxx/condition.h"

enum {
    DEEPEST = 100
};

struct parser {
    struct cxx_span rest;
    struct cxx_oracle oracle;
    int depth;
    bool failed;
};

static const struct cxx_value unknown = {0};

static struct cxx_value known(int64_t number)
{
    return (struct cxx_value){true, number};
}

static bool take(struct parser *parser, const char *text)
{
    bool found = cxx_span_has(parser->rest, 0, text);
    parser->rest = cxx_span_drop(parser->rest, found);
    return found;
}

static struct cxx_value parse_number(str text)
{
    char *end = NULL;
    uint64_t number = strtoull(text.data, &end, 0);
    bool is_whole = end + strspn(end, "uUlL") >= text.data + text.length;
    return is_whole && number <= INT64_MAX ? known((int64_t)number) : unknown;
}

static struct cxx_value parse_name(struct parser *parser, str name)
{
    if (STR_IS_ANY(name, "true", "false"))
        return known(str_is(name, "true"));
    if (cxx_span_has(parser->rest, 0, "(") && !str_is(name, "defined")) {
        parser->rest = cxx_span_drop(parser->rest, cxx_span_closer(parser->rest, 0) + 1);
        return unknown;
    }
    if (!str_is(name, "defined"))
        return parser->oracle.ask(parser->oracle.context, name, false);
    bool has_brackets = take(parser, "(");
    name = parser->rest.count ? parser->rest.items[0].text : STR("");
    parser->rest = cxx_span_drop(parser->rest, 1);
    parser->failed |= !name.length || (has_brackets && !take(parser, ")"));
    return parser->oracle.ask(parser->oracle.context, name, true);
}

static struct cxx_value parse_binary(struct parser *parser, int least_strength);

static struct cxx_value parse_choice(struct parser *parser)
{
    parser->failed |= ++parser->depth > DEEPEST;
    struct cxx_value value = parse_binary(parser, 1);
    if (!parser->failed && take(parser, "?")) {
        struct cxx_value yes = parse_choice(parser);
        parser->failed |= !take(parser, ":");
        struct cxx_value no = parse_choice(parser);
        value = !value.is_known ? unknown : value.number ? yes : no;
    }
    parser->depth--;
    return value;
}

static struct cxx_value parse_unary(struct parser *parser)
{
    parser->failed |= !parser->rest.count || parser->depth > DEEPEST;
    if (parser->failed)
        return unknown;
    const struct cxx_token *token = parser->rest.items;
    parser->rest = cxx_span_drop(parser->rest, 1);
    if (token->kind != CXX_MARK)
        return token->kind == CXX_WORD     ? parse_name(parser, token->text)
               : token->kind == CXX_NUMBER ? parse_number(token->text)
                                           : unknown;
    if (cxx_is_mark(token, '(')) {
        struct cxx_value value = parse_choice(parser);
        parser->failed |= !take(parser, ")");
        return value;
    }
    parser->failed |= !STR_IS_ANY(token->text, "!", "~", "-", "+");
    parser->depth++;
    struct cxx_value value = parse_unary(parser);
    parser->depth--;
    uint64_t bits = (uint64_t)value.number;
    char mark = token->text.data[0];
    value.number = (int64_t)(mark == '!'   ? !bits
                             : mark == '~' ? ~bits
                             : mark == '-' ? -bits
                                           : bits);
    return value;
}

enum operation {
    OR,
    AND,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
};

static const struct {
    const char *mark;
    int strength;
} operations[] = {
    [OR] = {"||", 1},          [AND] = {"&&", 2},      [BIT_OR] = {"|", 3},
    [BIT_XOR] = {"^", 4},      [BIT_AND] = {"&", 5},   [EQUAL] = {"==", 6},
    [UNEQUAL] = {"!=", 6},     [LESS] = {"<", 7},      [GREATER] = {">", 7},
    [AT_MOST] = {"<=", 7},     [AT_LEAST] = {">=", 7}, [SHIFT_LEFT] = {"<<", 8},
    [SHIFT_RIGHT] = {">>", 8}, [ADD] = {"+", 9},       [SUBTRACT] = {"-", 9},
    [MULTIPLY] = {"*", 10},    [DIVIDE] = {"/", 10},   [REMAINDER] = {"%", 10},
};

static struct cxx_value apply(enum operation operation, struct cxx_value left,
                              struct cxx_value right)
{
    int64_t a = left.number, b = right.number;
    // One side can decide these two.
    bool decider = operation == OR;
    if (operation <= AND &&
        ((left.is_known && !!a == decider) || (right.is_known && !!b == decider)))
        return known(decider);
    if (!left.is_known || !right.is_known || (operation >= DIVIDE && b <= 0))
        return unknown;
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const int64_t results[] = {
        [OR] = 0,
        [AND] = 1,
        [BIT_OR] = a | b,
        [BIT_XOR] = a ^ b,
        [BIT_AND] = a & b,
        [EQUAL] = a == b,
        [UNEQUAL] = a != b,
        [LESS] = (a < b),
        [GREATER] = (a > b),
        [AT_MOST] = a <= b,
        [AT_LEAST] = a >= b,
        [SHIFT_LEFT] = (int64_t)(x << (y & 63)),
        [SHIFT_RIGHT] = a >> (y & 63),
        [ADD] = (int64_t)(x + y),
        [SUBTRACT] = (int64_t)(x - y),
        [MULTIPLY] = (int64_t)(x * y),
        [DIVIDE] = a / MAX(b, 1),
        [REMAINDER] = a % MAX(b, 1),
    };
    return known(results[operation]);
}

static struct cxx_value parse_binary(struct parser *parser, int least_strength)
{
    struct cxx_value value = parse_unary(parser);
    for (size_t i = 0; i < COUNT_OF(operations) && !parser->failed;) {
        if (operations[i].strength < least_strength || !take(parser, operations[i].mark)) {
            i++;
            continue;
        }
        value = apply((enum operation)i, value, parse_binary(parser, operations[i].strength + 1));
        i = 0;
    }
    return value;
}

struct cxx_value cxx_evaluate(struct cxx_span expression, struct cxx_oracle oracle)
{
    struct parser parser = {.rest = expression, .oracle = oracle};
    struct cxx_value value = parse_choice(&parser);
    return parser.failed || parser.rest.count ? unknown : value;
}

static void push(cxx_token_list *tokens, enum cxx_kind kind, str text)
{
    VEC_PUSH(tokens, (struct cxx_token){.text = text, .kind = (uint8_t)kind});
}

enum cxx_conditional cxx_conditional_rewrite(cxx_token_list *directive)
{
    str word = directive->count ? directive->items[0].text : STR("");
    if (str_is(word, "endif"))
        return CXX_ENDIF;
    enum cxx_conditional kind = str_cut_prefix(&word, "el") ? CXX_ELSE : CXX_IF;
    if (str_is(word, "if")) {
        memmove(directive->items, directive->items + 1,
                --directive->count * sizeof *directive->items);
    } else if (kind == CXX_ELSE && str_is(word, "se")) {
        directive->count = 0;
        push(directive, CXX_NUMBER, STR("1"));
    } else if (STR_IS_ANY(word, "ifdef", "ifndef")) {
        str name = directive->count > 1 ? directive->items[1].text : STR("");
        directive->count = 0;
        if (str_is(word, "ifndef"))
            push(directive, CXX_MARK, STR("!"));
        push(directive, CXX_WORD, STR("defined"));
        push(directive, CXX_MARK, STR("("));
        push(directive, CXX_WORD, name);
        push(directive, CXX_MARK, STR(")"));
    } else {
        return CXX_NOT_CONDITIONAL;
    }
    return kind;
}

bool cxx_is_guard(struct cxx_span expression, struct cxx_lexer lexer)
{
    return expression.count == 5 && cxx_span_has(expression, 0, "!") &&
           cxx_span_has(expression, 1, "defined") && cxx_lexer_next(&lexer).kind == CXX_DIRECTIVE &&
           str_is(cxx_lexer_next(&lexer).text, "define") &&
           str_equal(cxx_lexer_next(&lexer).text, expression.items[3].text);
}
