#include "graph_run/driver/inline_ptx.h"

#include "common/cxx/lexer.h"

enum {
    MAX_OPERANDS = 10,
    MAX_QUOTED_BYTES = 120,
};

// An instruction has no spaces and no semicolon. In its meaning, %N is operand N.
static const struct {
    const char *instruction, *meaning;
} instructions[] = {
    {"mov.u32%0,%laneid", "%0 = __ockl_lane_u32()"},
    {"mov.u32%0,%warpid", "%0 = kernkit_thread_rank() / 32"},
    {"mov.u32%0,%lanemask_eq", "%0 = 1u << __ockl_lane_u32()"},
    {"mov.u32%0,%lanemask_lt", "%0 = ~(~0u << __ockl_lane_u32())"},
    {"mov.u32%0,%lanemask_le", "%0 = ~(~1u << __ockl_lane_u32())"},
    {"mov.u32%0,%lanemask_gt", "%0 = ~1u << __ockl_lane_u32()"},
    {"mov.u32%0,%lanemask_ge", "%0 = ~0u << __ockl_lane_u32()"},
    {"mov.u32%0,%clock", "%0 = (unsigned)clock64()"},
    {"mov.u64%0,%clock64", "%0 = clock64()"},
    {"mov.u64%0,%globaltimer", "%0 = kernkit_time_ns()"},
    {"bar.sync0", "__syncthreads()"},
    {"membar.cta", "__threadfence_block()"},
    {"membar.gl", "__threadfence()"},
    {"membar.sys", "__threadfence_system()"},
    {"trap", "__trap()"},
    {"ex2.approx.f32%0,%1", "%0 = exp2f(%1)"},
    {"lg2.approx.f32%0,%1", "%0 = log2f(%1)"},
    {"tanh.approx.f32%0,%1", "%0 = tanhf(%1)"},
};

struct asm_statement {
    struct buffer text; // of the template
    const char *operands[MAX_OPERANDS];
    size_t operand_count;
};

// Skips line markers and pragmas.
static struct cxx_token next_token(struct cxx_lexer *lexer)
{
    struct cxx_token token = cxx_lexer_next(lexer);
    while (token.kind == CXX_DIRECTIVE) {
        while (token.kind != CXX_DIRECTIVE_END && token.kind != CXX_END)
            token = cxx_lexer_next(lexer);
        token = cxx_lexer_next(lexer);
    }
    return token;
}

// After `asm`, takes the tokens inside its brackets. Returns false if there are no such brackets.
static bool take_arguments(struct cxx_lexer *lexer, cxx_token_list *tokens)
{
    struct cxx_token token = next_token(lexer);
    while (STR_IS_ANY(token.text, "volatile", "__volatile", "__volatile__"))
        token = next_token(lexer);
    if (!cxx_is_punct(&token, '('))
        return false;
    for (size_t depth = 1; token.kind != CXX_END;) {
        token = next_token(lexer);
        depth += cxx_is_punct(&token, '(');
        depth -= cxx_is_punct(&token, ')');
        if (!depth)
            return true;
        VEC_PUSH(tokens, token);
    }
    return false;
}

static void read_statement(struct cxx_span tokens, struct arena *arena,
                           struct asm_statement *statement)
{
    size_t i = 0;
    for (; i < tokens.count && tokens.items[i].kind == CXX_STRING; i++)
        cxx_string_value(tokens.items[i].text, &statement->text);
    for (; i < tokens.count && statement->operand_count < MAX_OPERANDS; i++) {
        if (!cxx_span_has(tokens, i, "("))
            continue;
        size_t end = cxx_closing_bracket(tokens, i);
        struct cxx_span expression = cxx_span_drop((struct cxx_span){tokens.items, end}, i + 1);
        statement->operands[statement->operand_count++] = cxx_span_text(expression, arena);
        i = end;
    }
}

// Null if it has none here.
static const char *meaning_of(const struct asm_statement *statement, struct arena *arena)
{
    struct buffer packed = {0};
    str text = buffer_str(&statement->text);
    for (size_t i = 0; i < text.length; i++)
        if (!char_is_space(text.data[i]) && !str_starts(str_drop(text, i), "%%"))
            buffer_putc(&packed, text.data[i]);
    str instruction = str_from(buffer_finish(&packed, arena));
    str_cut_suffix(&instruction, ";");
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        const char *meaning = instructions[i].meaning;
        size_t operand_count = str_contains(str_from(meaning), "%0");
        operand_count += str_contains(str_from(meaning), "%1");
        if (str_is(instruction, instructions[i].instruction) &&
            operand_count == statement->operand_count)
            return meaning;
    }
    return NULL;
}

static void put_meaning(str meaning, const struct asm_statement *statement, struct buffer *out)
{
    buffer_append(out, str_next(&meaning, '%'));
    while (meaning.length) {
        str piece = str_next(&meaning, '%');
        buffer_printf(out, "(%s)", statement->operands[piece.data[0] - '0']);
        buffer_append(out, str_drop(piece, 1));
    }
}

// Quotes the start of the template, on one line.
static void put_refusal(str text, struct buffer *out)
{
    text = str_trim(text);
    buffer_puts(out, "__refuse(\"the inline PTX `");
    for (size_t i = 0; i < MIN(text.length, MAX_QUOTED_BYTES); i++) {
        char c = text.data[i];
        bool is_plain = c > ' ' && c <= '~' && !strchr("\"\\`", c);
        if (is_plain)
            buffer_putc(out, c);
        else if (out->data[out->length - 1] != ' ')
            buffer_putc(out, ' ');
    }
    buffer_printf(out, "%s`\")", text.length > MAX_QUOTED_BYTES ? "..." : "");
}

// Appends what replaces the `asm` that the lexer has just read, and moves the lexer past it.
// Returns false for one that is no PTX: a symbol's name, or an empty one that only stops the
// optimiser.
static bool put_replacement(struct cxx_lexer *lexer, struct arena *arena, struct buffer *out)
{
    struct asm_statement statement = {0};
    cxx_token_list tokens = {0};
    if (take_arguments(lexer, &tokens))
        read_statement(cxx_span_of(&tokens), arena, &statement);
    bool is_ptx = statement.operand_count || str_contains(buffer_str(&statement.text), ";");
    const char *meaning = meaning_of(&statement, arena);
    if (is_ptx && meaning)
        put_meaning(str_from(meaning), &statement, out);
    else if (is_ptx)
        put_refusal(buffer_str(&statement.text), out);
    VEC_FREE(&tokens);
    buffer_free(&statement.text);
    return is_ptx;
}

// The line ends and line markers of text that is left out.
static void put_lines_of(str text, struct buffer *out)
{
    for (size_t end = str_find(text, "\n"); end != STR_NOT_FOUND; end = str_find(text, "\n")) {
        text = str_drop(text, end + 1);
        buffer_putc(out, '\n');
        if (str_starts(text, "#"))
            buffer_append(out, str_take(text, str_find(text, "\n")));
    }
}

bool inline_ptx_replace(str source, struct arena *arena, struct buffer *out)
{
    source = cxx_lexable_copy(source, arena);
    struct cxx_lexer lexer = cxx_lexer_begin(source);
    struct buffer replacement = {0};
    const char *copied = source.data;
    for (struct cxx_token token = next_token(&lexer); token.kind != CXX_END;
         token = next_token(&lexer)) {
        if (!STR_IS_ANY(token.text, "asm", "__asm", "__asm__"))
            continue;
        replacement.length = 0;
        if (!put_replacement(&lexer, arena, &replacement))
            continue;
        buffer_append(out, (str){copied, (size_t)(token.text.data - copied)});
        buffer_append(out, buffer_str(&replacement));
        put_lines_of((str){token.text.data, (size_t)(lexer.at - token.text.data)}, out);
        copied = lexer.at;
    }
    buffer_append(out, str_drop(source, (size_t)(copied - source.data)));
    buffer_free(&replacement);
    return copied != source.data;
}
