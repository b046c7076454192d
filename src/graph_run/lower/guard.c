#include "graph_run/lower/guard.h"

static bool is_arithmetic(str line)
{
    ir_take_result(&line);
    return STR_IS_ANY(ir_take_word(&line), "add", "sub", "mul", "shl", "lshr", "ashr", "and", "or",
                      "xor", "zext", "sext", "trunc", "icmp", "select", "getelementptr", "freeze");
}

// `target` is "label %name".
static bool only_returns(const struct ir_symbol *kernel, str target)
{
    str name = str_drop(ir_last_word(target), 1);
    for (size_t i = 0; i + 1 < kernel->body.count; i++) {
        str line = kernel->body.items[i];
        if (str_equal(str_next(&line, ':'), name))
            return str_starts(kernel->body.items[i + 1], "  ret void");
    }
    return false;
}

struct guard guard_find(const struct ir_symbol *kernel)
{
    size_t line = 0;
    // A compiler that keeps names labels the first block too.
    while (line < kernel->body.count && (is_arithmetic(kernel->body.items[line]) ||
                                         (!line && str_ends(kernel->body.items[0], ":"))))
        line++;
    str rest = line < kernel->body.count ? kernel->body.items[line] : STR("");
    if (!str_cut_prefix(&rest, "  br i1 "))
        return (struct guard){0};
    str condition = ir_take_operand(&rest), taken = ir_take_operand(&rest);
    bool passes_if = only_returns(kernel, ir_take_operand(&rest));
    return passes_if || only_returns(kernel, taken) ? (struct guard){line, condition, passes_if}
                                                    : (struct guard){0};
}

void guard_test_body(const struct ir_symbol *kernel, struct guard guard, struct arena *arena,
                     ir_lines *body)
{
    for (size_t i = 0; i < guard.line; i++)
        VEC_PUSH(body, kernel->body.items[i]);
    VEC_PUSH(body, str_from(arena_printf(arena,
                                         "  %%hiprt.passes = icmp eq i1 %.*s, %d\n"
                                         "  ret i1 %%hiprt.passes",
                                         STR_ARG(guard.condition), guard.passes_if)));
}

void guard_open_body(const struct ir_symbol *kernel, struct guard guard, struct arena *arena,
                     ir_lines *body)
{
    VEC_EACH (line, &kernel->body)
        VEC_PUSH(body, *line);
    str targets = kernel->body.items[guard.line];
    ir_take_operand(&targets);
    body->items[guard.line] =
        str_from(arena_printf(arena, "  br i1 %d, %.*s", guard.passes_if, STR_ARG(targets)));
}
