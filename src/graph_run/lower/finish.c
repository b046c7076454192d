// The second pass. Each function is written twice. The checked variant keeps its name, so function
// pointers and other units reach that one. The unchecked variant is for the fast entries.
#include <inttypes.h>

#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/lower/barriers.h"
#include "graph_run/lower/entry.h"
#include "graph_run/lower/guard.h"
#include "graph_run/lower/instrument.h"

enum {
    MARK_FIBERS = 1, // its threads may wait for each other
    MARK_LANE = 2,   // it needs to know the calling thread
    MARK_KERNEL = 4,
    MARK_EXPORTED = 8, // another unit may reach it
};

struct finisher {
    const struct lower_options *options;
    struct arena arena;
    struct ir_module module;
    entry_kernel_list kernels;
    uint64_t *offsets; // of each symbol that is shared memory
    struct buffer *out;
};

static bool is_kernel(const struct ir_symbol *symbol)
{
    return symbol->marks & MARK_KERNEL;
}

static bool has_guard(const struct ir_symbol *symbol)
{
    return is_kernel(symbol) && !(symbol->marks & (MARK_FIBERS | MARK_LANE)) &&
           guard_find(symbol).line;
}

// The indexes become parameters, so that the loop over a block's threads can be vectorised.
static void use_index_parameters(struct finisher *pass, struct ir_symbol *kernel)
{
    VEC_EACH (line, &kernel->body) {
        struct ir_call call;
        int64_t index = 0;
        if (ir_read_call(*line, &call) && str_is(call.callee, "@hiprt_lane_index") &&
            str_to_count(ir_last_word(call.arguments), &index) && index < HIPRT_INDEX_COUNT)
            *line = str_from(arena_printf(&pass->arena, "  %.*s = add i32 %%hiprt.i%d, 0",
                                          STR_ARG(call.result), (int)index));
    }
}

static void mark_requirements(struct finisher *pass)
{
    VEC_EACH (symbol, &pass->module.symbols) {
        bool is_foreign =
            (symbol->kind == IR_DECLARATION && ir_name_starts(symbol, LOWER_DEVICE)) ||
            (symbol->calls_indirectly && pass->options->is_relocatable);
        if (is_foreign || ir_name_starts(symbol, LOWER_WAVE) || ir_name_starts(symbol, LOWER_BLOCK))
            symbol->marks |= MARK_FIBERS;
        if (ir_name_starts(symbol, LOWER_LANE))
            symbol->marks |= MARK_LANE;
        if (symbol->kind == IR_FUNCTION && !is_kernel(symbol) && ir_has_keyword(symbol, "hidden"))
            symbol->marks |= MARK_EXPORTED;
    }
    ir_mark_users(&pass->module, MARK_FIBERS | MARK_LANE);
    ir_mark_used(&pass->module, MARK_EXPORTED);
}

// --- Shared memory

// Places a variable after the shared memory that its user kernels already have.
static void place_shared(struct finisher *pass, uint32_t id, const index_list *users)
{
    const struct ir_symbol *variable = &pass->module.symbols.items[id];
    uint64_t offset = 0;
    VEC_EACH (user, users)
        offset = MAX(offset, pass->kernels.items[*user].shared_bytes);
    offset = ir_align(offset, ir_alignment(variable->tail, 16));
    pass->offsets[id] = offset;
    VEC_EACH (user, users)
        pass->kernels.items[*user].shared_bytes =
            offset + ir_layout_of(&pass->module, variable->type).size;
}

static bool lay_out_shared(struct finisher *pass, struct error *error)
{
    size_t count = pass->module.symbols.count;
    index_list *users = ARENA_ARRAY(&pass->arena, index_list, count);
    index_list reached = {0};
    for (uint32_t i = 0; i < pass->kernels.count; i++) {
        reached.count = 0;
        ir_reach(&pass->module, pass->kernels.items[i].symbol, &reached);
        VEC_EACH (id, &reached)
            VEC_PUSH(&users[*id], i);
    }
    bool ok = true;
    pass->offsets = ARENA_ARRAY(&pass->arena, uint64_t, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct ir_symbol *symbol = &pass->module.symbols.items[id];
        if (ir_name_starts(symbol, LOWER_SHARED) && symbol->marks & MARK_EXPORTED)
            ok = error_set(error,
                           "with -fgpu-rdc, a device function that other units may call cannot "
                           "declare __shared__ memory (%.*s); make it static or inline",
                           STR_ARG(str_drop(ir_bare_name(symbol->name), strlen(LOWER_SHARED))));
        else if (ir_name_starts(symbol, LOWER_SHARED))
            place_shared(pass, id, &users[id]);
        VEC_FREE(&users[id]);
    }
    VEC_FREE(&reached);
    return ok;
}

// --- Writing

// Appends `text`, with shared variables replaced by their addresses. If `is_fast`, direct calls go
// to the unchecked variants.
static void put_resolved(const struct finisher *pass, str text, bool is_fast)
{
    for (str before, name; ir_next_global(&text, &before, &name);) {
        const struct ir_symbol *symbol = ir_module_find(&pass->module, name);
        ir_put_without_groups(pass->out, before);
        if (symbol && ir_name_starts(symbol, LOWER_SHARED))
            buffer_printf(pass->out,
                          "getelementptr (i8, ptr @hiprt_static_shared, i64 %" PRIu64 ")",
                          pass->offsets[symbol - pass->module.symbols.items]);
        else if (is_fast && (!symbol || symbol->kind == IR_FUNCTION) && str_starts(text, "("))
            buffer_printf(pass->out, "@\"" ENTRY_FAST "%.*s\"", STR_ARG(ir_bare_name(name)));
        else
            buffer_append(pass->out, name);
    }
    ir_put_without_groups(pass->out, text);
}

// The unchecked variant has no source lines: only the checks need them, and two functions cannot
// share them.
static void put_without_location(str line, struct buffer *out)
{
    str location = ir_location(line);
    size_t at = (size_t)(location.data - line.data);
    buffer_printf(out, "%.*s%.*s\n", STR_ARG(str_take(line, at)),
                  STR_ARG(str_drop(line, at + location.length)));
}

static void put_header(const struct finisher *pass, const struct ir_symbol *symbol, bool is_fast,
                       struct buffer *out)
{
    bool is_internal =
        is_fast || !(symbol->marks & MARK_EXPORTED) || !ir_has_keyword(symbol, "hidden");
    buffer_printf(out, "define %s ", is_internal ? "internal" : "hidden");
    if (ir_has_keyword(symbol, "fastcc"))
        buffer_puts(out, "fastcc ");
    buffer_printf(out, "%s%.*s %.*s(%.*s", ir_result_extension(symbol), STR_ARG(symbol->type),
                  STR_ARG(symbol->name), STR_ARG(symbol->contents));
    if (is_kernel(symbol)) {
        if (symbol->contents.length)
            buffer_puts(out, ", ");
        entry_put_added_parameters(out);
    }
    str opening = STR("{");
    if (!is_fast)
        opening = ir_body_opening(symbol);
    buffer_printf(out, ") nounwind %s %s %.*s\n", is_kernel(symbol) ? "alwaysinline" : "",
                  pass->options->attributes, STR_ARG(opening));
}

static void put_function(struct finisher *pass, const struct ir_symbol *symbol, bool is_fast)
{
    struct instrumenter instrumenter = {.module = &pass->module,
                                        .has_windows = is_kernel(symbol),
                                        .has_runs =
                                            is_kernel(symbol) && !(symbol->marks & MARK_FIBERS)};
    for (str rest = symbol->contents; rest.length;) {
        str parameter = ir_take_operand(&rest);
        if (is_kernel(symbol) && ir_find(parameter, "byref(") != STR_NOT_FOUND)
            instrument_mark_private(&instrumenter, ir_last_word(parameter));
    }
    if (!is_fast)
        instrument_scan(&instrumenter, &symbol->body);
    struct buffer text = {0};
    put_header(pass, symbol, is_fast, &text);
    VEC_EACH (line, &symbol->body) {
        if (!is_fast)
            instrument_line(&instrumenter, barriers_keep_apart(*line, &pass->arena), &text);
        else if (!barriers_is_marker(*line))
            put_without_location(*line, &text);
    }
    buffer_puts(&text, "}\n");
    put_resolved(pass, buffer_str(&text), is_fast);
    buffer_free(&text);
    instrument_free(&instrumenter);
}

// A copy of the kernel's symbol with a prefixed name and an empty body.
static struct ir_symbol variant_of(const struct ir_symbol *kernel, const char *prefix,
                                   struct arena *arena)
{
    struct ir_symbol variant = *kernel;
    variant.name =
        str_from(arena_printf(arena, "@\"%s%.*s\"", prefix, STR_ARG(ir_bare_name(kernel->name))));
    variant.body = (ir_lines){0};
    return variant;
}

static void put_guard_variants(struct finisher *pass, const struct ir_symbol *kernel)
{
    struct bounds_guard guard = guard_find(kernel);
    struct ir_symbol unguarded = variant_of(kernel, GUARD_PASSED, &pass->arena);
    guard_passed_body(kernel, guard, &pass->arena, &unguarded.body);
    put_function(pass, &unguarded, true);
    VEC_FREE(&unguarded.body);

    struct ir_symbol test = variant_of(kernel, GUARD_TEST, &pass->arena);
    test.type = STR("i1");
    guard_test_body(kernel, guard, &pass->arena, &test.body);
    put_function(pass, &test, true);
    VEC_FREE(&test.body);
}

static const char *variable_linkage(const struct finisher *pass, const struct ir_symbol *symbol)
{
    if (!pass->options->is_relocatable || !ir_has_keyword(symbol, "hidden"))
        return "internal";
    if (ir_has_keyword(symbol, "weak_odr"))
        return "weak_odr hidden";
    return "hidden";
}

// A gap follows each variable, so that an access just past its end is not mistaken for one to the
// next.
static void put_variable(const struct finisher *pass, const struct ir_symbol *symbol)
{

    buffer_printf(pass->out, "%.*s = %s %s <{%.*s, [%d x i8]}> <{%.*s ", STR_ARG(symbol->name),
                  variable_linkage(pass, symbol),
                  ir_has_keyword(symbol, "constant") ? "constant" : "global", STR_ARG(symbol->type),
                  HIPRT_VARIABLE_GAP, STR_ARG(symbol->type));
    buffer_printf(pass->out, "%.*s, [%d x i8] zeroinitializer}>, align %" PRIu64 "\n",
                  STR_ARG(symbol->contents), HIPRT_VARIABLE_GAP, ir_alignment(symbol->tail, 16));
}

static void put_symbol(struct finisher *pass, const struct ir_symbol *symbol)
{
    if (symbol->kind == IR_FUNCTION) {
        put_function(pass, symbol, false);
        put_function(pass, symbol, true);
        if (has_guard(symbol))
            put_guard_variants(pass, symbol);
    } else if (ir_name_starts(symbol, LOWER_SHARED) ||
               (symbol->kind == IR_VARIABLE && ir_name_starts(symbol, "llvm."))) {
        return;
    } else if (symbol->kind == IR_VARIABLE && symbol->contents.length) {
        put_variable(pass, symbol);
    } else {
        ir_put_without_groups(pass->out, symbol->line);
        buffer_putc(pass->out, '\n');
    }
}

static void put_module(struct finisher *pass)
{
    ir_put_lines(pass->out, &pass->module.types);
    buffer_puts(pass->out,
                "@hiprt_static_shared = external thread_local global [0 x i8], align 256\n");
    VEC_EACH (symbol, &pass->module.symbols)
        put_symbol(pass, symbol);
    entry_put_all(&pass->module, &pass->kernels, pass->options, pass->out);
    ir_put_lines(pass->out, &pass->module.metadata);
    buffer_puts(pass->out, instrument_prelude);
}

bool lower_finish(str text, const struct lower_options *options, struct buffer *out,
                  struct error *error)
{
    struct finisher pass = {.options = options, .out = out};
    ir_module_read(&pass.module, text);
    VEC_EACH (symbol, &pass.module.symbols) {
        if (symbol->kind == IR_FUNCTION && ir_name_starts(symbol, LOWER_KERNEL)) {
            symbol->marks = MARK_KERNEL;
            use_index_parameters(&pass, symbol);
        }
    }
    ir_module_link(&pass.module);
    mark_requirements(&pass);
    VEC_EACH (symbol, &pass.module.symbols)
        if (is_kernel(symbol))
            VEC_PUSH(&pass.kernels,
                     (struct entry_kernel){symbol, 0, symbol->marks & MARK_FIBERS,
                                           has_guard(symbol), symbol->marks & MARK_LANE});
    bool ok = lay_out_shared(&pass, error);
    if (ok)
        put_module(&pass);
    if (pass.module.layouts->is_too_deep)
        ok = error_set(error, "a type in a kernel is nested more than 2,048 deep");
    VEC_FREE(&pass.kernels);
    ir_module_free(&pass.module);
    arena_free(&pass.arena);
    return ok;
}
