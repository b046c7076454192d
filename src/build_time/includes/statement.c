// Finds what one statement at namespace scope declares. Macros are not expanded, so a word in
// capitals is taken for an attribute, or for a macro that declares things of its own.
#include "build_time/includes/declarations.h"

struct statement_parser {
    struct statement statement;
    struct cxx_span tokens; // without the leading macro calls
    struct file_declarations *file;
    struct arena *arena;
    bool is_template, is_inline, is_constant, is_extern, is_kernel;
};

static str text_of(struct cxx_span tokens)
{
    if (!tokens.count)
        return STR("");
    str first = tokens.items[0].text, last = tokens.items[tokens.count - 1].text;
    return (str){first.data, (size_t)(last.data - first.data) + last.length};
}

static void declare_with(struct statement_parser *parser, enum declaration_kind kind, str name,
                         struct cxx_span text)
{
    const struct declared_name declaration = {
        .name = name,
        .text = text_of(text),
        .scope = parser->statement.scope,
        .kind = (uint8_t)kind,
        .is_conditional = parser->statement.is_conditional,
        .has_body = parser->statement.has_body,
    };
    ARENA_PUSH(parser->arena, &parser->file->declarations, declaration);
}

static void declare(struct statement_parser *parser, enum declaration_kind kind, size_t name)
{
    declare_with(parser, kind, cxx_span_at(parser->tokens, name), parser->tokens);
}

// The index after the ">" that closes the "<" at `index`.
static size_t skip_angle_brackets(struct cxx_span tokens, size_t index)
{
    for (long depth = 0; index < tokens.count;) {
        str text = tokens.items[index].text;
        if (str_is(text, "("))
            index = cxx_closing_bracket(tokens, index);
        else if (str_is(text, "<"))
            depth++;
        else if (str_is(text, ">") || str_is(text, ">>"))
            depth -= (long)text.length;
        index++;
        if (depth <= 0)
            break;
    }
    return index;
}

static bool is_attribute(str word)
{
    return cxx_looks_like_macro(word) || (str_starts(word, "__") && str_ends(word, "__")) ||
           STR_IS_ANY(word, "__declspec", "alignas", "decltype", "noexcept", "requires", "_Pragma");
}

static bool is_quiet_macro(str name)
{
    static const char *const parts[] = {"DIAG",       "WARN",     "PRAGMA",  "Pragma",
                                        "DEPRECATED", "TEMPLATE", "REQUIRES"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (str_contains(name, parts[i]))
            return true;
    return str_starts(name, "__");
}

static void take_macro_calls(struct statement_parser *parser)
{
    while (cxx_span_has_name(parser->tokens, 0) && is_attribute(parser->tokens.items[0].text)) {
        struct cxx_span tokens = parser->tokens;
        str name = tokens.items[0].text;
        size_t end = 1;
        if (cxx_span_has(tokens, 1, "("))
            end = MIN(cxx_closing_bracket(tokens, 1) + 1, tokens.count);
        else if (tokens.count > 1)
            return;
        parser->tokens = cxx_span_drop(tokens, end);
        parser->is_template = parser->is_template || str_contains(name, "TEMPLATE");
        if (is_quiet_macro(name))
            continue;
        // It may be the head of a function.
        if (parser->statement.has_body && !parser->tokens.count)
            parser->file->has_effects = true;
        struct cxx_span call = {tokens.items, end};
        declare_with(parser, DECLARES_MACRO_CALL, name, call);
        for (size_t i = 2; i < end; i++)
            if (cxx_span_has_name(tokens, i))
                declare_with(parser, DECLARES_ARGUMENT, tokens.items[i].text, call);
    }
}

static void note_specifier(struct statement_parser *parser, str word)
{
    bool is_macro = cxx_looks_like_macro(word);
    if (STR_IS_ANY(word, "inline", "static", "__inline__", "__forceinline__", "__device__") ||
        (is_macro && (str_contains(word, "INLINE") || str_contains(word, "DEVICE"))))
        parser->is_inline = true;
    else if (str_is(word, "constexpr") || (is_macro && str_contains(word, "CONST")))
        parser->is_constant = true;
    else if (str_is(word, "extern"))
        parser->is_extern = true;
    else if (str_is(word, "__global__"))
        parser->is_kernel = true;
}

static void parse_using(struct statement_parser *parser, size_t keyword)
{
    struct cxx_span tokens = parser->tokens;
    if (cxx_span_has(tokens, keyword + 1, "namespace")) {
        declare_with(parser, DECLARES_USING_NAMESPACE, STR(""), cxx_span_drop(tokens, keyword + 2));
        return;
    }
    for (size_t i = keyword; i < tokens.count; i++) {
        if (cxx_span_has(tokens, i, "=")) {
            declare_with(parser, DECLARES_ALIAS, cxx_span_at(tokens, keyword + 1),
                         cxx_span_drop(tokens, i + 1));
            return;
        }
    }
    declare_with(parser, DECLARES_USING, cxx_span_at(tokens, tokens.count - 1),
                 cxx_span_drop(tokens, keyword + 1));
}

static bool ends_declarator(struct cxx_span tokens, size_t index)
{
    str text = cxx_span_at(tokens, index);
    if (str_is(text, "("))
        return cxx_closing_bracket(tokens, index) + 1 >= tokens.count &&
               !is_attribute(cxx_span_at(tokens, index - 1));
    return STR_IS_ANY(text, "", ",", "[") || str_starts(text, "__attribute");
}

// The names stand before a comma, a bracket or the end, or are that of a pointer to a function.
static void parse_typedef(struct statement_parser *parser, size_t keyword)
{
    struct cxx_span tokens = parser->tokens;
    for (size_t i = keyword + 1; i < tokens.count; i++) {
        if (cxx_span_has(tokens, i, "<")) {
            i = skip_angle_brackets(tokens, i) - 1;
        } else if (cxx_span_has(tokens, i, "(")) {
            i = cxx_closing_bracket(tokens, i);
            if (cxx_span_has(tokens, i + 1, "(") && cxx_span_has_name(tokens, i - 1))
                declare(parser, DECLARES_ALIAS, i - 1);
        } else if (cxx_span_has_name(tokens, i) && ends_declarator(tokens, i + 1)) {
            declare(parser, DECLARES_ALIAS, i);
        }
    }
}

// Returns false if the keyword only begins the type of a function or a variable.
static bool parse_class(struct statement_parser *parser, size_t keyword, enum statement_body *body)
{
    struct cxx_span tokens = parser->tokens;
    size_t name = SIZE_MAX;
    bool is_specialization = false;
    for (size_t i = keyword + 1; i < tokens.count && !cxx_span_has(tokens, i, ":"); i++) {
        str text = tokens.items[i].text;
        if (STR_IS_ANY(text, "*", "&", "=")) {
            return false;
        } else if (str_is(text, "[")) {
            i = cxx_closing_bracket(tokens, i);
        } else if (str_is(text, "<")) {
            is_specialization = true;
            i = skip_angle_brackets(tokens, i) - 1;
        } else if (cxx_span_has(tokens, i + 1, "(")) {
            if (!is_attribute(text))
                return false;
            i = cxx_closing_bracket(tokens, i + 1);
        } else if (cxx_span_has_name(tokens, i) && !is_specialization &&
                   !STR_IS_ANY(text, "final", "class", "struct")) {
            name = i;
        }
    }
    bool is_unscoped = cxx_span_has(tokens, keyword, "enum") &&
                       !STR_IS_ANY(cxx_span_at(tokens, keyword + 1), "class", "struct");
    *body = is_unscoped ? BODY_HAS_ENUMERATORS : BODY_HAS_DECLARATORS;
    if (is_specialization)
        declare(parser, DECLARES_SPECIALIZATION, name);
    else if (name != SIZE_MAX)
        declare(parser, parser->statement.has_body ? DECLARES_CLASS : DECLARES_FORWARD, name);
    return true;
}

static void parse_variable(struct statement_parser *parser, size_t name)
{
    declare(parser, DECLARES_VALUE, name);
    bool has_call = false, is_const = false, is_private = false;
    for (size_t i = 0; i < parser->tokens.count; i++) {
        has_call = has_call || (i > name && cxx_span_has(parser->tokens, i, "("));
        is_const = is_const || (i < name && cxx_span_has(parser->tokens, i, "const"));
        is_private |=
            STR_IS_ANY(parser->tokens.items[i].text, "static", "__device__", "__constant__");
    }
    // One with a list of values is taken for a table.
    VEC_LAST(&parser->file->declarations)->is_private_state = is_private && !parser->is_extern &&
                                                              !is_const && !parser->is_constant &&
                                                              !parser->statement.has_body;
    bool is_plain_constant = parser->is_constant || (is_const && !has_call);
    if (!parser->is_template && !parser->is_extern && !is_plain_constant)
        parser->file->has_effects = true;
}

// The name of the class before the "::" at `colons`.
static size_t find_owner(struct cxx_span tokens, size_t colons)
{
    long depth = 0;
    size_t index = colons - 1;
    for (; index < tokens.count && (depth > 0 || !cxx_span_has_name(tokens, index)); index--) {
        str text = tokens.items[index].text;
        if (STR_IS_ANY(text, ">", ">>"))
            depth += (long)text.length;
        else if (str_is(text, "<"))
            depth--;
    }
    return index;
}

static void parse_function(struct statement_parser *parser, size_t name, size_t bracket)
{
    struct cxx_span tokens = parser->tokens;
    // "Registrar registrar("name");"
    if (bracket + 1 < tokens.count && tokens.items[bracket + 1].kind != CXX_PUNCT &&
        !cxx_span_has_name(tokens, bracket + 1)) {
        parse_variable(parser, name);
        return;
    }
    size_t colons = name - (cxx_span_has(tokens, name - 1, "~") ? 2 : 1);
    if (cxx_span_has(tokens, colons, "::"))
        declare(parser, DECLARES_MEMBER, find_owner(tokens, colons));
    else if (cxx_span_has(tokens, name + 1, "\"\""))
        declare(parser, DECLARES_VALUE, name + 2); // a literal's suffix
    else if (cxx_span_has(tokens, name, "operator"))
        declare(parser, DECLARES_OPERATOR, name);
    else if (cxx_span_has(tokens, name + 1, "<"))
        declare(parser, DECLARES_SPECIALIZATION, name);
    else
        declare(parser, DECLARES_FUNCTION, name);
    bool is_emitted = parser->is_kernel || !(parser->is_inline || parser->is_constant);
    if (parser->statement.has_body && !parser->is_template && is_emitted)
        parser->file->has_effects = true;
}

// Returns whether the word at `index` settles what the statement is.
static bool parse_keyword(struct statement_parser *parser, size_t index, enum statement_body *body)
{
    struct cxx_span tokens = parser->tokens;
    str word = tokens.items[index].text;
    if (STR_IS_ANY(word, "struct", "class", "union", "enum"))
        return parse_class(parser, index, body);
    if (str_is(word, "using")) {
        parse_using(parser, index);
    } else if (str_is(word, "typedef") && !parser->statement.has_body) {
        parse_typedef(parser, index);
    } else if (str_is(word, "namespace")) {
        declare_with(parser, DECLARES_NAMESPACE_ALIAS, cxx_span_at(tokens, index + 1),
                     cxx_span_drop(tokens, index + 3));
    } else if (str_is(word, "operator")) {
        parse_function(parser, index, tokens.count);
    } else if (str_is(word, "template") && !cxx_span_has(tokens, index + 1, "<")) {
        // An explicit instantiation. Without an extern one, the unit would take longer.
        parser->file->has_effects = true;
    } else if (!str_is(word, "static_assert")) {
        return false;
    }
    return true;
}

static enum statement_body parse_statement(struct statement_parser *parser)
{
    struct cxx_span tokens = parser->tokens;
    enum statement_body body = BODY_ENDS_STATEMENT;
    size_t name = SIZE_MAX, attribute = SIZE_MAX;
    for (size_t i = 0; i < tokens.count && !cxx_span_has(tokens, i, "="); i++) {
        str text = tokens.items[i].text;
        if (str_is(text, "<")) {
            if (cxx_span_has(tokens, i - 1, "template") && !cxx_span_has(tokens, i + 1, ">"))
                parser->is_template = true;
            i = skip_angle_brackets(tokens, i) - 1;
        } else if (str_is(text, "(") && name != SIZE_MAX) {
            parse_function(parser, name, i);
            return body;
        } else if (str_is(text, "[") || str_is(text, "(")) {
            i = cxx_closing_bracket(tokens, i);
        } else if (!cxx_span_has_name(tokens, i)) {
            continue;
        } else if (cxx_span_has(tokens, i + 1, "(") && is_attribute(text)) {
            attribute = i;
            i = cxx_closing_bracket(tokens, i + 1);
        } else if (parse_keyword(parser, i, &body)) {
            return body;
        } else {
            note_specifier(parser, text);
            name = i;
        }
    }
    // A function whose name is in capitals.
    if (attribute != SIZE_MAX && name < attribute &&
        cxx_looks_like_macro(tokens.items[attribute].text))
        parse_function(parser, attribute, attribute + 1);
    if (name != SIZE_MAX &&
        (attribute == SIZE_MAX || name > attribute || !parser->statement.has_body))
        parse_variable(parser, name);
    return body;
}

enum statement_body statement_declare(struct statement statement, struct file_declarations *file,
                                      struct arena *arena)
{
    struct statement_parser parser = {
        .statement = statement,
        .tokens = statement.tokens,
        .file = file,
        .arena = arena,
    };
    take_macro_calls(&parser);
    return parse_statement(&parser);
}
