#include "build_time/includes/leaks.h"

#include "common/base/hash.h"
#include "common/cxx/lexer.h"

enum {
    MAX_STATEMENT_TOKENS = 200
};

static uint64_t add_token(uint64_t hash, str text)
{
    return (hash * 31 + hash_key(text)) >> 1;
}

static void read_shared_array(struct cxx_span rest, struct file_leaks *leaks)
{
    uint64_t type = 0;
    bool is_plain = false;
    for (size_t i = 0; i < rest.count && !cxx_span_has(rest, i, ";"); i++) {
        str text = rest.items[i].text;
        if (cxx_span_has(rest, i + 1, "[")) {
            VEC_PUSH(&leaks->shared_arrays, (struct shared_array){text, is_plain ? type : 0});
            return;
        }
        type = add_token(type, text);
        is_plain = STR_IS_ANY(text, "char", "int", "float", "double", "half", "float4", "uint8_t",
                              "int8_t", "uint32_t", "int32_t");
    }
}

static void read_instantiation(struct cxx_span rest, struct file_leaks *leaks)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < rest.count && !cxx_span_has(rest, i, ";"); i++)
        hash = add_token(hash, rest.items[i].text);
    VEC_PUSH(&leaks->instantiations, hash);
}

static bool is_instantiation(struct cxx_span tokens, size_t index)
{
    return cxx_span_has(tokens, index, "template") && cxx_span_has_name(tokens, index + 1) &&
           !STR_IS_ANY(cxx_span_at(tokens, index - 1), ".", "->", "::", ">");
}

// `is_packed` follows "#pragma pack", which is usually undone.
static void read_pragma(struct cxx_span rest, bool *is_packed, struct file_leaks *leaks)
{
    str first = cxx_span_at(rest, 0), second = cxx_span_at(rest, 1);
    if (str_is(first, "pack"))
        *is_packed = !STR_IS_ANY(cxx_span_at(rest, 2), "pop", ")");
    else if (STR_IS_ANY(first, "STDC", "float_control") ||
             (STR_IS_ANY(first, "GCC", "clang") && STR_IS_ANY(second, "optimize", "target", "fp")))
        leaks->has_lasting_pragma = true;
}

struct file_leaks file_leaks_read(str text)
{
    struct file_leaks leaks = {0};
    cxx_token_list list = {0};
    struct cxx_lexer lexer = cxx_lexer_begin(text);
    for (struct cxx_token token = cxx_lexer_next(&lexer); token.kind != CXX_END;
         token = cxx_lexer_next(&lexer))
        VEC_PUSH(&list, token);
    struct cxx_span tokens = cxx_span_of(&list);
    bool is_packed = false, in_directive = false;
    for (size_t i = 0; i < tokens.count; i++) {
        const struct cxx_token *token = &tokens.items[i];
        if (token->kind == CXX_DIRECTIVE || token->kind == CXX_DIRECTIVE_END)
            in_directive = token->kind == CXX_DIRECTIVE;
        if (token->kind != CXX_IDENTIFIER)
            continue;
        map_put(&leaks.words, hash_key(token->text), 0);
        struct cxx_span rest = cxx_span_drop(tokens, i + 1);
        rest.count = MIN(rest.count, MAX_STATEMENT_TOKENS);
        if (in_directive && str_is(token->text, "undef"))
            VEC_PUSH(&leaks.undefined_macros, cxx_span_at(rest, 0));
        else if (in_directive && str_is(token->text, "pragma"))
            read_pragma(rest, &is_packed, &leaks);
        else if (str_is(token->text, "extern") && cxx_span_has(rest, 0, "__shared__"))
            read_shared_array(rest, &leaks);
        else if (!in_directive && is_instantiation(tokens, i))
            read_instantiation(rest, &leaks);
    }
    leaks.has_lasting_pragma |= is_packed;
    VEC_FREE(&list);
    return leaks;
}

void file_leaks_free(struct file_leaks *leaks)
{
    map_free(&leaks->words);
    VEC_FREE(&leaks->instantiations);
    VEC_FREE(&leaks->undefined_macros);
    VEC_FREE(&leaks->shared_arrays);
}
