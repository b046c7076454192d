// The tokens of C, C++, CUDA, HIP, Metal and Objective-C++, before preprocessing. Comments and
// spliced lines are space. The text must be as source_text.h leaves it.
#pragma once

#include "common/base/buffer.h"
#include "common/base/vec.h"

enum cxx_kind {
    CXX_END,
    CXX_WORD,
    CXX_NUMBER,
    CXX_STRING,
    CXX_CHARACTER,
    CXX_MARK,
    CXX_DIRECTIVE,     // the "#" that opens one
    CXX_DIRECTIVE_END, // its line's end
};

struct cxx_token {
    str text;
    uint32_t line;
    uint8_t kind;
    bool follows_space;
    bool is_frozen; // the name of a macro, met inside that macro: it is never expanded

    // The preprocessor fills these. A token that a macro made stands where the macro was used.
    const struct cxx_file *file;
    const struct cxx_region *region;
};

typedef VEC(struct cxx_token) cxx_token_list;

// Borrowed tokens.
struct cxx_span {
    const struct cxx_token *items;
    size_t count;
};

struct cxx_lexer {
    const char *at;
    uint32_t line;
    bool is_past_first_token, in_directive;
    const char *fault; // what was left open at the end of the text, or null
    uint32_t fault_line;
};

struct cxx_lexer cxx_lexer_begin(str text);
struct cxx_token cxx_lexer_next(struct cxx_lexer *lexer);

// Passes quickly over tokens that are surely no brace, literal or directive.
void cxx_lexer_hurry(struct cxx_lexer *lexer);

// After CXX_DIRECTIVE, replaces `tokens` with the rest of the directive.
void cxx_lexer_directive(struct cxx_lexer *lexer, cxx_token_list *tokens);

// All tokens of any short text. The list lives in `arena`.
cxx_token_list cxx_tokens_of(str text, struct arena *arena);

static inline bool cxx_is_mark(const struct cxx_token *token, char mark)
{
    return token->kind == CXX_MARK && token->text.length == 1 && token->text.data[0] == mark;
}

static inline struct cxx_span cxx_span_of(const cxx_token_list *tokens)
{
    return (struct cxx_span){tokens->items, tokens->count};
}

static inline struct cxx_span cxx_span_drop(struct cxx_span span, size_t count)
{
    return count < span.count ? (struct cxx_span){span.items + count, span.count - count}
                              : (struct cxx_span){span.items, 0};
}

// Whether the token at `index` exists and is spelt so.
static inline bool cxx_span_has(struct cxx_span span, size_t index, const char *text)
{
    return index < span.count && str_is(span.items[index].text, text);
}

// The index of the bracket that closes the one at `index`, or the span's count.
size_t cxx_span_closer(struct cxx_span span, size_t index);

// Takes the tokens before the first comma outside brackets out of `rest`, and the comma with them.
// Angle brackets count too, where they follow a word and are closed.
struct cxx_span cxx_span_next(struct cxx_span *rest);

// On one line, with one space where the source has any.
const char *cxx_span_spell(struct cxx_span span, struct arena *arena);

// Appends what a string literal stands for.
void cxx_string_value(str literal, struct buffer *out);

// The file that the tokens after "#include" name, or nothing if a macro does.
str cxx_include_name(struct cxx_span tokens, bool *is_quoted);

// Whether a word is in capitals, as macros are.
bool cxx_looks_like_macro(str word);
