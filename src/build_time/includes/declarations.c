// Splits a file into directives, namespaces and statements. Bodies are skipped.
#include "build_time/includes/declarations.h"

#include <ctype.h>

#include "common/cxx/condition.h"

enum {
    MAX_NAMESPACE_DEPTH = 100
};

struct if_group {
    long braces; // at the #if
    bool is_guard, is_skipped;
};

struct declaration_reader {
    struct cxx_lexer lexer;
    struct arena *arena;
    struct file_declarations file;
    cxx_token_list directive, statement;
    VEC(struct if_group) groups;
    VEC(uint64_t) scopes;
    size_t conditions, skipped; // how many of `groups` are not guards, and are skipped
    long braces;
};

static uint64_t current_scope(const struct declaration_reader *reader)
{
    return reader->scopes.count ? *VEC_LAST(&reader->scopes) : GLOBAL_NAMESPACE;
}

static void declare(struct declaration_reader *reader, enum declaration_kind kind, str name,
                    str text)
{
    const struct declared_name declaration = {
        .name = name,
        .text = text,
        .scope = current_scope(reader),
        .kind = (uint8_t)kind,
        .is_conditional = reader->conditions > 0,
    };
    ARENA_PUSH(reader->arena, &reader->file.declarations, declaration);
}

static void open_group(struct declaration_reader *reader, struct cxx_span condition)
{
    bool is_guard = cxx_is_guard(condition, reader->lexer);
    VEC_PUSH(&reader->groups, (struct if_group){.braces = reader->braces, .is_guard = is_guard});
    if (!is_guard)
        reader->conditions++;
    else if (reader->file.first_code_line == UINT32_MAX && reader->groups.count == 1)
        reader->file.guard = cxx_span_at(condition, 3);
}

// Branches that each open or close a brace are alternatives, and only the first is read.
static void enter_next_branch(struct declaration_reader *reader)
{
    struct if_group *group = VEC_LAST(&reader->groups);
    if (!group->is_skipped && group->braces != reader->braces) {
        group->is_skipped = true;
        reader->skipped++;
    }
    if (group->is_guard)
        reader->conditions++;
    group->is_guard = false;
}

static void close_group(struct declaration_reader *reader)
{
    const struct if_group *group = VEC_LAST(&reader->groups);
    if (group->is_skipped)
        reader->skipped--;
    if (!group->is_guard)
        reader->conditions--;
    reader->groups.count--;
}

static void read_conditional(struct declaration_reader *reader, enum cxx_conditional kind)
{
    struct cxx_span condition = cxx_span_of(&reader->directive);
    for (size_t i = 0; i < condition.count && kind != CXX_ENDIF; i++)
        if (condition.items[i].kind == CXX_IDENTIFIER)
            ARENA_PUSH(reader->arena, &reader->file.tested_macros, condition.items[i].text);
    if (kind == CXX_IF)
        open_group(reader, condition);
    else if (reader->groups.count && kind == CXX_ELSE)
        enter_next_branch(reader);
    else if (reader->groups.count)
        close_group(reader);
}

static void read_include(struct declaration_reader *reader, const struct cxx_token *hash)
{
    struct include_line include = {.line = hash->line, .is_conditional = reader->conditions > 0};
    include.name =
        cxx_include_name(cxx_span_drop(cxx_span_of(&reader->directive), 1), &include.is_quoted);
    str line = {hash->text.data, (size_t)(reader->lexer.at - hash->text.data)};
    include.is_fixed = reader->braces > 0 || reader->lexer.line != hash->line ||
                       str_contains(line, "IWYU pragma: keep") ||
                       str_contains(line, "IWYU pragma: export");
    if (include.name.length)
        ARENA_PUSH(reader->arena, &reader->file.includes, include);
}

static void read_directive(struct declaration_reader *reader, const struct cxx_token *hash)
{
    cxx_lexer_directive(&reader->lexer, &reader->directive);
    struct cxx_span tokens = cxx_span_of(&reader->directive);
    str keyword = cxx_span_at(tokens, 0), name = cxx_span_at(tokens, 1);
    if (str_is(keyword, "define") && name.length) {
        const char *body = name.data + name.length;
        declare(reader, DECLARES_MACRO, name, (str){body, (size_t)(reader->lexer.at - body)});
    } else if (str_is(keyword, "include")) {
        read_include(reader, hash);
    } else if (str_is(keyword, "pragma")) {
        if (str_is(name, "once"))
            reader->file.is_guarded = true;
        if (STR_IS_ANY(name, "pack", "comment", "STDC", "weak", "nv_diag_suppress"))
            reader->file.has_effects = true;
    } else {
        enum cxx_conditional kind = cxx_conditional_rewrite(&reader->directive);
        if (kind != CXX_NOT_CONDITIONAL)
            read_conditional(reader, kind);
    }
}

static struct cxx_token next_token(struct declaration_reader *reader)
{
    for (;;) {
        struct cxx_token token = cxx_lexer_next(&reader->lexer);
        if (token.kind == CXX_DIRECTIVE) {
            read_directive(reader, &token);
        } else if (token.kind == CXX_END || !reader->skipped) {
            if (token.kind != CXX_END)
                reader->file.first_code_line = MIN(reader->file.first_code_line, token.line);
            if (token.kind != CXX_END && !reader->groups.count)
                reader->file.guard = STR(""); // it only gave a macro its default
            if (cxx_is_punct(&token, '{'))
                reader->braces++;
            else if (cxx_is_punct(&token, '}'))
                reader->braces--;
            return token;
        }
    }
}

// After the "{".
static void skip_body(struct declaration_reader *reader)
{
    for (long inside = reader->braces; reader->braces >= inside;) {
        cxx_lexer_skip_ahead(&reader->lexer);
        if (next_token(reader).kind == CXX_END)
            return;
    }
}

static void read_enumerators(struct declaration_reader *reader)
{
    bool is_name = true;
    for (long inside = reader->braces; reader->braces >= inside;) {
        struct cxx_token token = next_token(reader);
        if (token.kind == CXX_END)
            return;
        if (is_name && token.kind == CXX_IDENTIFIER)
            declare(reader, DECLARES_VALUE, token.text, STR(""));
        is_name = cxx_is_punct(&token, ',');
    }
}

static uint64_t enter_namespace(struct declaration_reader *reader, uint64_t parent, str name)
{
    if (reader->scopes.count >= MAX_NAMESPACE_DEPTH)
        return parent;
    const struct declared_name opened = {
        .name = name, .text = STR(""), .scope = parent, .kind = DECLARES_NAMESPACE};
    ARENA_PUSH(reader->arena, &reader->file.declarations, opened);
    return declared_namespace(&opened);
}

static enum statement_body finish_statement(struct declaration_reader *reader, size_t count,
                                            bool has_body)
{
    const struct statement statement = {
        .tokens = {reader->statement.items, count},
        .scope = current_scope(reader),
        .is_conditional = reader->conditions > 0,
        .has_body = has_body,
    };
    reader->statement.count = 0;
    return statement_declare(statement, &reader->file, reader->arena);
}

// At a "{". The members of an inline or an unnamed namespace count as those of its parent.
static bool open_namespace(struct declaration_reader *reader)
{
    struct cxx_span tokens = cxx_span_of(&reader->statement);
    uint64_t scope = current_scope(reader);
    if (cxx_span_has(tokens, tokens.count - 2, "extern") &&
        tokens.items[tokens.count - 1].kind == CXX_STRING) {
        finish_statement(reader, tokens.count - 2, false);
        VEC_PUSH(&reader->scopes, scope);
        return true;
    }
    size_t keyword = 0;
    while (keyword < tokens.count && !cxx_span_has(tokens, keyword, "namespace"))
        keyword++;
    if (keyword == tokens.count)
        return false;
    bool is_inline = cxx_span_has(tokens, keyword - 1, "inline");
    for (size_t i = keyword + 1; i < tokens.count && !is_inline; i += 2) {
        scope = enter_namespace(reader, scope, tokens.items[i].text);
        if (!cxx_span_has(tokens, i + 1, "::"))
            break;
    }
    finish_statement(reader, is_inline ? keyword - 1 : keyword, false);
    VEC_PUSH(&reader->scopes, scope);
    return true;
}

// THRUST_NAMESPACE_BEGIN and BEGIN_ROCPRIM_NAMESPACE open the namespace that they name, and
// _CCCL_BEGIN_NAMESPACE_CUDA_STD opens cuda::std. Those of libstdc++ open inline namespaces.
static uint64_t enter_macro_namespace(struct declaration_reader *reader, str macro)
{
    uint64_t key = current_scope(reader);
    if (str_starts(macro, "_GLIBCXX"))
        return key;
    if (str_starts(macro, "_CG_"))
        return enter_namespace(reader, key, STR("cooperative_groups"));
    if (str_starts(macro, "_LIBCUDACXX"))
        key = enter_namespace(reader, key, STR("cuda"));
    size_t middle = str_find(macro, "_NAMESPACE_");
    if (str_starts(macro, "_") && middle != STR_NOT_FOUND)
        macro = str_drop(macro, middle);
    char *lower = arena_copy(reader->arena, macro);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (str rest = str_from(lower); rest.length;) {
        str word = str_next(&rest, '_');
        if (!STR_IS_ANY(word, "", "begin", "namespace", "noversion"))
            key = enter_namespace(reader, key, word);
    }
    return key;
}

// The name in "PYBIND11_NAMESPACE_BEGIN(detail)" is the argument.
static str take_macro_argument(struct declaration_reader *reader)
{
    if (*reader->lexer.at != '(')
        return STR("");
    next_token(reader);
    str argument = next_token(reader).text;
    struct cxx_token token = next_token(reader);
    while (token.kind != CXX_END && !cxx_is_punct(&token, ')'))
        token = next_token(reader);
    return argument;
}

static bool read_namespace_macro(struct declaration_reader *reader, str macro)
{
    if (macro.length < strlen("END_NAMESPACE") || !cxx_looks_like_macro(macro) ||
        !str_contains(macro, "NAMESPACE"))
        return false;
    bool begins = str_contains(macro, "BEGIN");
    if (!begins && !str_contains(macro, "END_") && !str_ends(macro, "_END"))
        return false;
    finish_statement(reader, reader->statement.count, false);
    str argument = take_macro_argument(reader);
    if (!begins) {
        reader->scopes.count -= MIN(reader->scopes.count, 1);
        return true;
    }
    uint64_t scope;
    if (argument.length && !cxx_looks_like_macro(argument))
        scope = enter_namespace(reader, current_scope(reader), argument);
    else
        scope = enter_macro_namespace(reader, macro);
    VEC_PUSH(&reader->scopes, scope);
    return true;
}

// What follows the body of a class becomes a statement such as "typedef int name;".
static void read_body(struct declaration_reader *reader)
{
    bool is_typedef = false;
    VEC_EACH (token, &reader->statement)
        is_typedef = is_typedef || str_is(token->text, "typedef");
    enum statement_body body = finish_statement(reader, reader->statement.count, true);
    if (body == BODY_HAS_ENUMERATORS)
        read_enumerators(reader);
    else
        skip_body(reader);
    if (body == BODY_ENDS_STATEMENT)
        return;
    for (struct cxx_token token = next_token(reader);
         token.kind != CXX_END && !cxx_is_punct(&token, ';'); token = next_token(reader)) {
        if (token.kind != CXX_IDENTIFIER || str_starts(token.text, "__attribute"))
            continue;
        declare(reader, DECLARES_VALUE, token.text, STR(""));
        if (!is_typedef)
            reader->file.has_effects = true;
    }
}

static void read_statements(struct declaration_reader *reader)
{
    long brackets = 0;
    for (struct cxx_token token = next_token(reader); token.kind != CXX_END;
         token = next_token(reader)) {
        if (cxx_is_punct(&token, '{') && brackets > 0) {
            skip_body(reader);
        } else if (cxx_is_punct(&token, '{')) {
            if (!open_namespace(reader))
                read_body(reader);
        } else if (cxx_is_punct(&token, '}') || cxx_is_punct(&token, ';')) {
            finish_statement(reader, reader->statement.count, false);
            brackets = 0;
            if (cxx_is_punct(&token, '}'))
                reader->scopes.count -= MIN(reader->scopes.count, 1);
        } else if (brackets > 0 || !read_namespace_macro(reader, token.text)) {
            if (cxx_is_punct(&token, '('))
                brackets++;
            else if (cxx_is_punct(&token, ')'))
                brackets--;
            VEC_PUSH(&reader->statement, token);
        }
    }
    finish_statement(reader, reader->statement.count, false);
}

struct file_declarations declarations_read(str text, struct arena *arena)
{
    struct declaration_reader reader = {
        .lexer = cxx_lexer_begin(text),
        .arena = arena,
        .file = {.first_code_line = UINT32_MAX, .guard = STR("")},
    };
    read_statements(&reader);
    reader.file.is_guarded |= reader.file.guard.length > 0;
    VEC_FREE(&reader.directive);
    VEC_FREE(&reader.statement);
    VEC_FREE(&reader.groups);
    VEC_FREE(&reader.scopes);
    return reader.file;
}
