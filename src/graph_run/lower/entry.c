#include "graph_run/lower/entry.h"

#include <inttypes.h>
#include <stdio.h>

#include "graph_run/abi/hiprt_protocol.h"
#include "graph_run/lower/guard.h"

enum {
    DEFAULT_MAX_THREADS = 1024, // per block, for a kernel without launch bounds
};

struct kernel_parameter {
    str type;
    uint64_t offset, size;
    bool is_reference; // an aggregate, which the kernel reads in place
};

typedef VEC(struct kernel_parameter) parameter_list;

// Computes the offsets of a kernel's parameters, and returns their total size.
static uint64_t lay_out_parameters(const struct ir_module *module, str text,
                                   parameter_list *parameters)
{
    uint64_t end = 0;
    while (text.length) {
        str rest = ir_take_operand(&text);
        str type = ir_take_type(&rest);
        str referred = str_drop(rest, ir_find(rest, "byref("));
        bool is_reference = str_cut_prefix(&referred, "byref(");
        struct ir_layout layout;
        if (is_reference) {
            layout = ir_layout_of(module, ir_take_type(&referred));
            layout.alignment = ir_alignment(rest, layout.alignment);
        } else {
            layout = ir_layout_of(module, type);
        }
        end = ir_align(end, layout.alignment);
        VEC_PUSH(parameters, (struct kernel_parameter){type, end, layout.size, is_reference});
        end += layout.size;
    }
    return end;
}

static void put_added_parameters(const char *thread, const char *x_tag, struct buffer *out)
{
    buffer_printf(out, "ptr %%hiprt.windows, i64 %s, i32 %%hiprt.i%s", thread, x_tag);
    for (int i = 1; i < HIPRT_INDEX_COUNT; i++)
        buffer_printf(out, ", i32 %%hiprt.i%d", i);
}

void entry_put_added_parameters(struct buffer *out)
{
    put_added_parameters("%hiprt.thread", "0", out);
}

static void put_loads(const parameter_list *parameters, int first_index, struct buffer *out)
{
    for (size_t i = 0; i < parameters->count; i++) {
        const struct kernel_parameter *parameter = &parameters->items[i];
        buffer_printf(out, "  %%%s%zu = getelementptr i8, ptr %%arguments, i64 %" PRIu64 "\n",
                      parameter->is_reference ? "a" : "at", i, parameter->offset);
        if (!parameter->is_reference)
            buffer_printf(out, "  %%a%zu = load %.*s, ptr %%at%zu, align 1\n", i,
                          STR_ARG(parameter->type), i);
    }
    for (int i = 0; i < HIPRT_INDEX_COUNT; i++) {
        buffer_printf(out, "  %%place%d = getelementptr i32, ptr %%lane, i64 %d\n", i, i);
        if (i >= first_index)
            buffer_printf(out, "  %%hiprt.i%d = load i32, ptr %%place%d\n", i, i);
    }
}

// Opens a loop over one axis. Its basic blocks are named after `tag`, and its index is %hiprt.iTAG.
static void put_loop_start(const char *tag, struct buffer *out)
{
    buffer_printf(out,
                  "  br label %%before%s\nbefore%s:\n  br label %%loop%s\nloop%s:\n"
                  "  %%hiprt.i%s = phi i32 [0, %%before%s], [%%next%s, %%end%s]\n",
                  tag, tag, tag, tag, tag, tag, tag, tag);
}

static void put_loop_end(const char *tag, int axis, struct buffer *out)
{
    buffer_printf(out,
                  "  br label %%end%s\nend%s:\n  %%next%s = add nuw nsw i32 %%hiprt.i%s, 1\n"
                  "  %%more%s = icmp ult i32 %%next%s, %%hiprt.i%d\n"
                  "  br i1 %%more%s, label %%loop%s, label %%after%s\nafter%s:\n",
                  tag, tag, tag, tag, tag, tag, HIPRT_BLOCK_SIZE + axis, tag, tag, tag, tag);
}

struct entry_variant {
    const struct entry_kernel *kernel;
    const parameter_list *parameters;
    size_t subprogram;  // the number of its DISubprogram, or 0
    const char *prefix; // ENTRY_FAST, or "" for the checked variant
};

// Defines %number0, the thread's index in the grid. Its digits are the block's index from z to x,
// and then the thread's.
static void put_thread_number(struct buffer *out)
{
    buffer_printf(out, "  %%number%d = add i64 0, 0\n", HIPRT_BLOCK_SIZE);
    for (int i = HIPRT_BLOCK_SIZE; i--;)
        buffer_printf(out,
                      "  %%digit%d = zext i32 %%hiprt.i%d to i64\n"
                      "  %%radix%d = zext i32 %%hiprt.i%d to i64\n"
                      "  %%scaled%d = mul i64 %%number%d, %%radix%d\n"
                      "  %%number%d = add i64 %%scaled%d, %%digit%d\n",
                      i, i, i, HIPRT_BLOCK_SIZE + i, i, i + 1, i, i, i, i);
}

// Calls a variant of the kernel for the thread whose x index is %hiprt.iTAG. `start` is the
// instruction up to and including the result type.
static void put_call(const struct entry_variant *entry, const char *start, const char *prefix,
                     const char *tag, struct buffer *out)
{
    bool has_runs = !*entry->prefix && !entry->kernel->uses_fibers;
    if (has_runs)
        put_thread_number(out);
    buffer_printf(out, "  %s @\"%s%.*s\"(", start, prefix,
                  STR_ARG(ir_bare_name(entry->kernel->symbol->name)));
    for (size_t i = 0; i < entry->parameters->count; i++)
        buffer_printf(out, "%.*s %%a%zu, ", STR_ARG(entry->parameters->items[i].type), i);
    put_added_parameters(has_runs ? "%number0" : "0", tag, out);
    buffer_putc(out, ')');
    if (entry->subprogram)
        buffer_printf(out, ", !dbg !DILocation(line: 0, scope: !%zu)", entry->subprogram);
    buffer_putc(out, '\n');
}

// Tests the guard for a whole row of threads, and runs the variant without it if all pass.
static void put_guarded_row(const struct entry_variant *entry, struct buffer *out)
{
    put_loop_start("test", out);
    buffer_puts(out, "  %so.far = phi i32 [1, %beforetest], [%all, %endtest]\n");
    put_call(entry, "%passes = call i1", ENTRY_FAST GUARD_TEST, "test", out);
    buffer_puts(out, "  %vote = zext i1 %passes to i32\n  %all = and i32 %so.far, %vote\n");
    put_loop_end("test", 0, out);
    buffer_puts(out, "  %is.open = icmp ne i32 %all, 0\n"
                     "  br i1 %is.open, label %open, label %mixed\nopen:\n");
    put_loop_start("open", out);
    put_call(entry, "call void", ENTRY_FAST GUARD_PASSED, "open", out);
    put_loop_end("open", 0, out);
    buffer_puts(out, "  br label %after0\nmixed:\n");
}

static void put_loops(const struct entry_variant *entry, struct buffer *out)
{
    static const char *const tags[] = {"0", "1", "2"};
    for (int axis = 2; axis >= 0; axis--) {
        if (!axis && *entry->prefix && entry->kernel->has_guard)
            put_guarded_row(entry, out);
        put_loop_start(tags[axis], out);
        // The checked variant stores the index too, because a finding names the thread.
        if (entry->kernel->uses_lane || !*entry->prefix)
            buffer_printf(out, "  store i32 %%hiprt.i%d, ptr %%place%d\n", axis, axis);
    }
    put_call(entry, "call void", entry->prefix, "0", out);
    for (int axis = 0; axis < 3; axis++)
        put_loop_end(tags[axis], axis, out);
}

// A kernel's source lines survive inlining only if its entry has debug information too. Returns the
// number of that DISubprogram, or 0 if the module has no line tables.
static size_t put_subprogram(const struct ir_module *module, const struct ir_symbol *kernel,
                             struct buffer *out)
{
    size_t number = module->metadata.count + (size_t)(kernel - module->symbols.items);
    VEC_EACH (line, &module->metadata) {
        str unit = *line;
        if (!str_cut_prefix(&unit, "!llvm.dbg.cu = !{"))
            continue;
        unit = ir_take_name(&unit);
        buffer_printf(out,
                      "!%zu = distinct !DISubprogram(name: \"entry\", unit: %.*s, spFlags: "
                      "DISPFlagDefinition, type: !DISubroutineType(types: !{}))\n",
                      number, STR_ARG(unit));
        return number;
    }
    return 0;
}

static void put_entry(const struct entry_variant *entry, const char *attributes, struct buffer *out)
{
    bool uses_fibers = entry->kernel->uses_fibers;
    buffer_printf(out,
                  "define internal void @\"entry.%s%.*s\"(ptr noalias %%arguments, ptr %%lane, "
                  "ptr %%hiprt.windows) nounwind %s",
                  entry->prefix, STR_ARG(ir_bare_name(entry->kernel->symbol->name)), attributes);
    if (entry->subprogram)
        buffer_printf(out, " !dbg !%zu", entry->subprogram);
    buffer_puts(out, " {\n");
    put_loads(entry->parameters, uses_fibers ? HIPRT_THREAD_INDEX : HIPRT_BLOCK_INDEX, out);
    if (uses_fibers)
        put_call(entry, "call void", entry->prefix, "0", out);
    else
        put_loops(entry, out);
    buffer_puts(out, "  ret void\n}\n");
}

// Defines a string with the symbol's name as the host knows it, and starts the symbol's table row.
static void start_row(const struct ir_module *module, const struct ir_symbol *symbol,
                      const char *row_type, struct buffer *rows, struct buffer *out)
{
    char label[64];
    str name = ir_bare_name(symbol->name);
    str_next(&name, '.');
    snprintf(label, sizeof label, "@hiprt.name%td", symbol - module->symbols.items);
    ir_put_string(out, label, name);
    if (rows->length)
        buffer_puts(rows, ",\n");
    buffer_printf(rows, "%s {ptr %s, ", row_type, label);
}

static int64_t max_threads(const struct ir_module *module, const struct ir_symbol *kernel)
{
    str text = ir_attribute(module, kernel, LOWER_MAX_THREADS);
    int64_t count = 0;
    if (!str_cut_prefix(&text, LOWER_MAX_THREADS "\"") ||
        !str_to_count(str_next(&text, '"'), &count))
        return DEFAULT_MAX_THREADS;
    return count;
}

static void put_kernel(const struct ir_module *module, const struct entry_kernel *kernel,
                       const char *attributes, struct buffer *rows, struct buffer *out)
{
    parameter_list parameters = {0};
    str name = ir_bare_name(kernel->symbol->name);
    uint64_t size = lay_out_parameters(module, kernel->symbol->contents, &parameters);
    struct entry_variant fast = {kernel, &parameters, 0, ENTRY_FAST};
    put_entry(&fast, attributes, out);
    size_t subprogram = put_subprogram(module, kernel->symbol, out);
    struct entry_variant checked = {kernel, &parameters, subprogram, ""};
    put_entry(&checked, attributes, out);
    buffer_printf(out, "@\"parameters.%.*s\" = private constant [%zu x {i32, i32}] [",
                  STR_ARG(name), parameters.count);
    VEC_EACH (parameter, &parameters)
        buffer_printf(out, "%s{i32, i32} {i32 %" PRIu64 ", i32 %" PRIu64 "}",
                      parameter == parameters.items ? "" : ", ", parameter->offset,
                      parameter->size);
    buffer_puts(out, "]\n");
    start_row(module, kernel->symbol, "%hiprt.kernel", rows, out);
    buffer_printf(rows,
                  "ptr @\"entry." ENTRY_FAST "%.*s\", ptr @\"entry.%.*s\", "
                  "ptr @\"parameters.%.*s\", i32 %zu, i32 %" PRIu64 ", i32 %" PRIu64
                  ", i32 %" PRId64 ", i32 %d}",
                  STR_ARG(name), STR_ARG(name), STR_ARG(name), parameters.count, size,
                  kernel->shared_bytes, max_threads(module, kernel->symbol), kernel->uses_fibers);
    VEC_FREE(&parameters);
}

// Writes the table of variables, and returns its length.
static size_t put_variables(const struct ir_module *module, struct buffer *out)
{
    struct buffer rows = {0};
    size_t count = 0;
    VEC_EACH (symbol, &module->symbols) {
        if (symbol->kind != IR_VARIABLE || !symbol->contents.length ||
            ir_name_starts(symbol, "llvm."))
            continue;
        start_row(module, symbol, "%hiprt.variable", &rows, out);
        buffer_printf(&rows, "ptr %.*s, i64 %" PRIu64 ", i32 %d, i32 %d}", STR_ARG(symbol->name),
                      ir_layout_of(module, symbol->type).size, ir_has_keyword(symbol, "constant"),
                      symbol->uses.count != 0);
        count++;
    }
    buffer_printf(out, "@hiprt.variables = private constant [%zu x %%hiprt.variable] [%.*s]\n",
                  count, STR_ARG(buffer_str(&rows)));
    buffer_free(&rows);
    return count;
}

void entry_put_all(const struct ir_module *module, const entry_kernel_list *kernels,
                   const struct lower_options *options, struct buffer *out)
{
    struct buffer rows = {0};
    buffer_puts(out, "%hiprt.kernel = type {ptr, ptr, ptr, ptr, i32, i32, i32, i32, i32}\n"
                     "%hiprt.variable = type {ptr, ptr, i64, i32, i32}\n");
    VEC_EACH (kernel, kernels)
        put_kernel(module, kernel, options->attributes, &rows, out);
    buffer_printf(out, "@hiprt.kernels = private constant [%zu x %%hiprt.kernel] [%.*s]\n",
                  kernels->count, STR_ARG(buffer_str(&rows)));
    buffer_free(&rows);
    size_t variable_count = put_variables(module, out);
    ir_put_string(out, "@hiprt.id", str_from(options->id));
    ir_put_string(out, "@hiprt.gpu", str_from(options->gpu));
    // Priority 101 runs this constructor before the host's registration, which looks the module up.
    buffer_printf(
        out,
        "@hiprt.module = private constant {i32, i32, i32, i32, i32, ptr, ptr, ptr, ptr} {i32 %d, "
        "i32 %u, i32 %zu, i32 %zu, i32 %d, ptr @hiprt.id, ptr @hiprt.gpu, ptr @hiprt.kernels, "
        "ptr @hiprt.variables}\n"
        "declare void @hiprt_add_module(ptr)\n"
        "define internal void @hiprt.load() {\n"
        "  call void @hiprt_add_module(ptr @hiprt.module)\n  ret void\n}\n"
        "@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] "
        "[{i32, ptr, ptr} {i32 101, ptr @hiprt.load, ptr null}]\n",
        HIPRT_ABI, options->wave_size, kernels->count, variable_count, options->needs_avx2);
}
