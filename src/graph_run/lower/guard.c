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

struct bounds_guard guard_find(const struct ir_symbol *kernel)
{
    const ir_lines *body = &kernel->body;
    size_t line = 0;
    // A compiler that keeps value names labels the first block too.
    if (body->count && str_ends(body->items[0], ":"))
        line++;
    while (line < body->count && is_arithmetic(body->items[line]))
        line++;
    if (line == body->count)
        return (struct bounds_guard){0};
    str rest = body->items[line];
    if (!str_cut_prefix(&rest, "  br i1 "))
        return (struct bounds_guard){0};
    str condition = ir_take_operand(&rest);
    str if_true = ir_take_operand(&rest);
    str if_false = ir_take_operand(&rest);
    if (only_returns(kernel, if_false))
        return (struct bounds_guard){line, condition, true};
    if (only_returns(kernel, if_true))
        return (struct bounds_guard){line, condition, false};
    return (struct bounds_guard){0};
}

void guard_test_body(const struct ir_symbol *kernel, struct bounds_guard guard, struct arena *arena,
                     ir_lines *body)
{
    for (size_t i = 0; i < guard.line; i++)
        VEC_PUSH(body, kernel->body.items[i]);
    VEC_PUSH(body, str_from(arena_printf(arena,
                                         "  %%hiprt.passes = icmp eq i1 %.*s, %d\n"
                                         "  ret i1 %%hiprt.passes",
                                         STR_ARG(guard.condition), guard.passes_if)));
}

void guard_passed_body(const struct ir_symbol *kernel, struct bounds_guard guard,
                       struct arena *arena, ir_lines *body)
{
    VEC_EACH (line, &kernel->body)
        VEC_PUSH(body, *line);
    str targets = kernel->body.items[guard.line];
    ir_take_operand(&targets);
    body->items[guard.line] =
        str_from(arena_printf(arena, "  br i1 %d, %.*s", guard.passes_if, STR_ARG(targets)));
}
